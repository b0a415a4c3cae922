# `make` builds the wheel into build/, `make test` installs and tests it, and `make test-spark` does so on Spark.
include ../library.mk

SITE := $(abspath build/site)
RUN := $(subst PYTHONPATH=,PYTHONPATH=$(SITE):,$(PYTEST))

.PHONY: site test-spark
all: $(PYTHON)
	rm -f build/*.whl
	$(PYTHON) -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir build .

site: all python
	rm -rf $(SITE)
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps --target $(SITE) build/*.whl

test: site
	$(RUN) tests --ignore tests/test_spark.py

test-spark: site
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r tests/spark-requirements.txt
	$(RUN) tests/test_spark.py

clean:
	rm -rf build
