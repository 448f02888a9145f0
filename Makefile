PYTHON ?= python3
BIN := .venv/bin
# Packages are installed without bytecode, so Python must be free to cache it at their first use.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-long lint bench bench-avx2 api gallery

demo: .venv/installed-core
	$(BIN)/regretlab run log-t

test: .venv/installed-test
	$(BIN)/pytest -n auto --dist loadfile --timeout 300

test-long: .venv/installed-test
	HYPOTHESIS_PROFILE=long $(BIN)/pytest -n auto --dist worksteal --timeout 1800 -m "long or not long"

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/installed-bench
	$(BIN)/pytest bench $(ONLY:%=-k "%")

bench-avx2:
	NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=+avx2,+fma $(MAKE) bench

api: .venv/installed-core
	$(BIN)/python docs/make_api.py

gallery: .venv/installed-core
	$(BIN)/python docs/make_gallery.py $(ONLY)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile -e ".$(filter-out [core],[$*])"
	touch $@
