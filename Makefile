# `make install` builds and installs the C library and the program. docs/install.md describes the variables.
#
# Cargo's own libraries do for a program that is run from the source tree. An installed one needs a SONAME, and must not
# clash with a host's copies of zstd or of Rust's runtime. So both libraries are made here, from cargo's archive.

PREFIX ?= /usr/local
LIBDIR ?= lib
PARQUET ?= yes
CARGO ?= cargo
NM ?= nm
OBJCOPY ?= objcopy
CARGO_TARGET_DIR ?= target

VERSION := $(shell sed -n '/^version/{s/.*"\(.*\)"/\1/p;q}' Cargo.toml)
# The ABI only ever grows, so this does not follow the version.
SONAME := libskipstone.so.0
SYSTEM_LIBS := -lm -ldl -lpthread

PLATFORM := $(addsuffix /,$(CARGO_BUILD_TARGET))
# Make cannot name a file with a space in it, so its own files go by a relative path wherever cargo builds.
BUILD := target/install/$(PLATFORM)parquet-$(PARQUET)
RELEASE = $(TARGET_DIR)/$(PLATFORM)release

ifeq ($(PARQUET),yes)
TARGET_DIR := $(CARGO_TARGET_DIR)
PROGRAM := skipstone
else ifeq ($(PARQUET),no)
# Cargo gives both builds the same file names.
TARGET_DIR := $(CARGO_TARGET_DIR)/no-parquet
FEATURES := --no-default-features
EDIT_HEADER := /^\#define SKIPSTONE_H$$/a \#define SKS_NO_PARQUET 1
else
$(error PARQUET must be yes or no)
endif

ifeq ($(filter /%,$(firstword $(PREFIX))),)
$(error PREFIX must be an absolute path)
endif

.PHONY: all install
.DELETE_ON_ERROR:

all: $(BUILD)/libskipstone.a $(BUILD)/libskipstone.so $(BUILD)/skipstone.h

# One object, with what the exported functions reach, and every other symbol private. Cargo runs only if a source is
# newer, so that `sudo make install` does not need it after `make`.
$(BUILD)/skipstone.o: Makefile Cargo.toml Cargo.lock $(shell find src -name '*.rs') | $(BUILD)
	$(CARGO) build --locked --release --target-dir "$(TARGET_DIR)" $(FEATURES)
	$(if $(PROGRAM),$(OBJCOPY) --strip-all "$(RELEASE)/$(PROGRAM)" $(BUILD)/$(PROGRAM))
	$(NM) --dynamic --defined-only --portability "$(RELEASE)/libskipstone.so" | cut -d" " -f1 > $(BUILD)/exports
	$(LD) -r --gc-sections --unique --force-group-allocation --strip-debug -o $@ \
		$$(sed 's/^/--require-defined=/' $(BUILD)/exports) "$(RELEASE)/libskipstone.a"
	$(OBJCOPY) --keep-global-symbols=$(BUILD)/exports --remove-section=.llvmbc --remove-section=.llvmcmd $@

$(BUILD)/libskipstone.a: $(BUILD)/skipstone.o
	$(AR) rcs $@ $<

$(BUILD)/libskipstone.so: $(BUILD)/skipstone.o
	$(CC) -shared -Wl,-soname,$(SONAME),--gc-sections,-Bsymbolic,-z,defs,-z,relro,-z,now $(LDFLAGS) -o $@ $< $(SYSTEM_LIBS)

$(BUILD)/skipstone.h: include/skipstone.h Makefile | $(BUILD)
	sed '$(EDIT_HEADER)' $< > $@

$(BUILD):
	mkdir -p $@

# The script takes these from the environment, where a path needs no quoting.
export PREFIX DESTDIR LIBDIR VERSION SONAME SYSTEM_LIBS

install: all
	sh packaging/install.sh $(BUILD)
