# `make` builds the extension into build/, `make install` installs it, and `make test` runs it in a server of its own.
include ../library.mk

PG_CONFIG ?= pg_config
BUILD := build/$(word 2,$(shell $(PG_CONFIG) --version))
# PGXS writes to the working directory, so it runs in the build folder.
PGXS = $(MAKE) -C $(BUILD) -f $(CURDIR)/extension.mk PG_CONFIG=$(PG_CONFIG) ROOT=$(ROOT) \
	LIBRARY=$(abspath $(LIBRARY)) LINK_LIBRARY="$(LINK_LIBRARY)" WARNINGS="$(WARNINGS)"
SERVER = PG_CONFIG=$(PG_CONFIG) STAGED=$(CURDIR)/$(BUILD)/staged
# Compiler settings on the command line are for PGXS. If cargo saw them, it would rebuild the library.
unexport $(foreach name,CC CFLAGS,$(if $(filter command,$(origin $(name))),$(name)))

.PHONY: install uninstall staged bench

all: $(LIBRARY)
	@mkdir -p $(BUILD)
	+$(PGXS)

# These do not run cargo, which `sudo` would not find.
install uninstall:
	@test -f $(BUILD)/skipstone.so || { echo "run make first, with the same PG_CONFIG" >&2; exit 1; }
	+$(PGXS) $@

staged: all
	rm -rf $(BUILD)/staged
	+$(PGXS) install DESTDIR=$(CURDIR)/$(BUILD)/staged

test: staged python
	$(SERVER) $(PYTEST) tests

bench: staged python
	$(SERVER) PYTHONPATH=tests $(PYTHON) -B $(ROOT)/benches/in_postgres.py $(SECTIONS)

clean:
	rm -rf build
