SYSTEM ?= $(if $(filter Windows_NT,$(OS)),Windows,$(shell uname -s))
BIN := .venv/$(if $(filter Windows,$(SYSTEM)),Scripts,bin)

.PHONY: demo test lint setup lock

demo: setup
	$(BIN)/deskgym run smoke --agent solution --workers 2

test: setup
	@sh scripts/system-packages.sh tests
	$(BIN)/deskgym image build
	$(BIN)/pytest -m "not alone" --numprocesses 2 --dist loadfile
	$(BIN)/pytest -m alone

lint: $(BIN)/deskgym
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

ifeq ($(SYSTEM),Linux)
setup: $(BIN)/deskgym
	@sh scripts/system-packages.sh desktop

# The lock is complete. Without --no-deps, pip looks up a package that is asked for with an extra again, and fails on a newer one.
$(BIN)/deskgym: pyproject.toml compat/pyproject.toml client/pyproject.toml requirements.lock
	@sh scripts/system-packages.sh python
	python3 -m venv .venv
	$(BIN)/pip install --quiet --no-deps --require-hashes --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable . --editable compat --editable client
	@touch $@
else
# Desktops run in Docker here, and some extras have no build for these systems.
setup:
	$(if $(filter Windows,$(SYSTEM)),python,python3) -m venv .venv
	$(BIN)/pip install --quiet --editable . --editable compat --editable client
endif

# Needs uv. The output names no package server, so it works behind any mirror.
lock:
	uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--generate-hashes --no-header --no-annotate --output-file requirements.lock
