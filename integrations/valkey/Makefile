# `make` builds build/skipstone.so, and `make test` runs it in Valkey and in Redis.
include ../library.mk

# The crate has the BSD-licensed header with the names that both servers know.
CRATE := valkey-module
CRATE_VERSION := 0.1.15
HEADERS := build/$(CRATE)-$(CRATE_VERSION)

# Name servers of your own, or leave them to come from conda-forge.
export VALKEY_SERVER ?= build/valkey-9.1/bin/valkey-server
export REDIS_SERVER ?= build/redis-8.8/bin/redis-server

CFLAGS ?= -O2
LDFLAGS ?= -s
FLAGS := -std=gnu11 $(WARNINGS) -fPIC -fvisibility=hidden -MMD -I$(ROOT)/include -isystem $(HEADERS)

all: build/skipstone.so

build/skipstone.so: $(patsubst %.c,build/%.o,$(wildcard *.c)) $(LIBRARY)
	$(CC) -shared $(LDFLAGS) -o $@ $(filter %.o,$^) $(LINK_LIBRARY)

build/%.o: %.c | $(HEADERS)
	$(CC) $(FLAGS) $(CFLAGS) -c $< -o $@

$(HEADERS):
	mkdir -p $@.new
	$(call crate_file,$(CRATE),$(CRATE_VERSION),src/include/redismodule.h) > $@.new/redismodule.h
	mv $@.new $@

# The two packages exclude each other, so each has a folder of its own.
build/valkey-%/bin/valkey-server:
	$(call install_server,valkey)

build/redis-%/bin/redis-server:
	$(call install_server,redis)

install_server = micromamba create -y -q -p $(CURDIR)/build/$1-$* --override-channels -c conda-forge $1-server=$*

.PHONY: servers bench
servers: $(filter build/%,$(VALKEY_SERVER) $(REDIS_SERVER))

test: all python servers
	$(PYTEST) tests

bench: all python servers
	PYTHONPATH=tests $(PYTHON) -B $(ROOT)/benches/in_valkey.py $(PRODUCTS)

clean:
	rm -rf build

-include $(wildcard build/*.d)
