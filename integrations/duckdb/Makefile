# `make` builds both extensions into build/, and `make test` runs them in DuckDB.
include ../library.mk

# The hook is tied to one DuckDB. The crate that has its headers encodes the version in its own. The Python package
# names it too, in pyproject.toml and _duckdb.py.
DUCKDB := 2.0.1
CRATE_VERSION := 1.20001.0
# The other extension loads in any DuckDB from this one on.
OLDEST_DUCKDB := 1.5.6
PLATFORM := linux_$(subst aarch64,arm64,$(subst x86_64,amd64,$(shell uname -m)))
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' $(ROOT)/Cargo.toml)

HEADERS := build/duckdb-$(DUCKDB)
CXXFLAGS ?= -O2
LDFLAGS ?= -s
FLAGS := -std=c++17 $(WARNINGS) -DNDEBUG -fPIC -fvisibility=hidden -MMD -I$(ROOT)/include \
	$(addprefix -isystem $(HEADERS)/,src/include third_party/fmt/include)

objects = $(patsubst %.cpp,build/%.o,$(wildcard $1/*.cpp))

# $(call link,ABI,VERSION): DuckDB reads eight fields of 32 bytes from the end of the file, and then a signature.
define link
$(CXX) -shared $(LDFLAGS) -o $@.new $(filter %.o,$^) $(LINK_LIBRARY)
for field in '' '' '' $1 v$(VERSION) v$2 $(PLATFORM) 4; do printf '%-32s' "$$field"; done | tr ' ' '\0' >> $@.new
head -c 256 /dev/zero >> $@.new
mv $@.new $@
endef

all: build/skipstone.duckdb_extension build/skipstone_auto.duckdb_extension

build/skipstone.duckdb_extension: $(call objects,functions) $(LIBRARY)
	$(call link,C_STRUCT,$(OLDEST_DUCKDB))

build/skipstone_auto.duckdb_extension: $(call objects,auto) $(LIBRARY)
	$(call link,CPP,$(DUCKDB))

build/%.o: %.cpp | $(HEADERS)
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) $(CXXFLAGS) -c $< -o $@

$(HEADERS):
	mkdir -p $@.new
	$(call crate_file,libduckdb-sys,$(CRATE_VERSION),duckdb.tar.gz) | \
		tar -xz -C $@.new --strip-components 1 duckdb/src/include duckdb/third_party/fmt/include
	mv $@.new $@

build/duckdb-$(OLDEST_DUCKDB): | python
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target $@ duckdb==$(OLDEST_DUCKDB)

test: all python build/duckdb-$(OLDEST_DUCKDB)
	$(PYTEST) tests
	$(subst PYTHONPATH=,PYTHONPATH=build/duckdb-$(OLDEST_DUCKDB):,$(PYTEST)) tests

clean:
	rm -rf build

-include $(wildcard build/*/*.d)
