# What the integrations that link the static library share.
ROOT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/..)
TARGET := $(or $(CARGO_TARGET_DIR),$(ROOT)/target)
LIBRARY := $(TARGET)/release/libskipstone.a
# A host may load several of these at once, so each keeps its copy of the library to itself.
LINK_LIBRARY := $(LIBRARY) -Wl,--exclude-libs,ALL -Wl,--gc-sections -lm -ldl -pthread
WARNINGS := -Wall -Wextra -Werror
PYTHON := $(TARGET)/python/bin/python
PYTEST := SKIPSTONE=$(TARGET)/release/skipstone PYTHONPATH=$(ROOT)/tests/engines $(PYTHON) -B -m pytest -q -rs -p no:cacheprovider

# $(call crate_file,CRATE,VERSION,PATH) prints a file of a crate. Asking cargo about a crate has it download that crate, and
# nothing that it depends on.
crate_file = cargo info --quiet $1@$2 > /dev/null && \
	tar -xzOf "$$(ls "$${CARGO_HOME:-$$HOME/.cargo}"/registry/cache/*/$1-$2.crate | head -n 1)" $1-$2/$3

.PHONY: all test clean cargo python
all:

$(LIBRARY): cargo ;

cargo:
	cargo build --locked --release --manifest-path $(ROOT)/Cargo.toml

$(PYTHON):
	python3 -m venv $(TARGET)/python

python: $(PYTHON)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r $(ROOT)/tests/engines/requirements.txt
