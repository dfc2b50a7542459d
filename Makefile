PYTHON ?= python3
BIN := .venv/bin
ifneq ($(wildcard ../shared/coco),)
export PASSERBY_COCO_DIR ?= $(abspath ../shared/coco)
endif

.PHONY: run test lint

run: .venv/installed
	@exec $(BIN)/passerby up $(if $(PORT),--port $(PORT))

test: .venv/installed .venv/browser
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PASSERBY_HOME=.venv/lint-home $(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Passerby needs Python 3.11 or newer.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	@touch $@

.venv/browser: | .venv/installed
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	@touch $@
