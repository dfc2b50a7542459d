PYTHON ?= python3
BIN := .venv/bin
# Without an NVIDIA GPU, PyTorch's CPU build saves gigabytes. Set this empty to skip it.
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
TORCH := $(shell grep -oE 'torch(vision)?==[0-9.]+' pyproject.toml)
ANSWERS := import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=5)
ifneq ($(wildcard ../shared/coco),)
export PASSERBY_COCO_DIR ?= $(abspath ../shared/coco)
endif

# The newest Python that the pinned PyTorch has wheels for.
NEWEST := 3.14
NEWEST_DIR := .venv/python$(NEWEST)

PYTEST := $(BIN)/pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder

.PHONY: run test test-all test-newest lint

run: .venv/installed
	@exec $(BIN)/passerby up $(if $(PORT),--port $(PORT))

test: .venv/installed .venv/browser
	$(PYTEST) -m "not slow"

test-all: .venv/installed .venv/browser
	$(PYTEST)

# Compiles every file, and runs the quick tests that need neither PyTorch nor Django.
test-newest: $(NEWEST_DIR)/installed
	$(NEWEST_DIR)/bin/python -W error -m compileall -q compositor webapp workers $(wildcard passerby)
	$(NEWEST_DIR)/bin/python -m pytest --noconftest -W ignore::pytest.PytestConfigWarning \
		$(addprefix tests/compositor/,networks/test_loading.py networks/test_devices.py networks/test_catalogue.py core/test_geometry.py)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PASSERBY_HOME=.venv/lint-home $(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Passerby needs Python 3.11 or newer.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@if ! command -v nvidia-smi >/dev/null && $(BIN)/python -c '$(ANSWERS)' '$(TORCH_CPU_INDEX)/torch/' 2>/dev/null; then \
		$(BIN)/pip install --no-deps --index-url '$(TORCH_CPU_INDEX)' $(TORCH) || echo 'Installing the usual PyTorch instead.'; \
	fi
	$(BIN)/pip install --editable '.[dev]'
	@touch $@

$(NEWEST_DIR)/installed: Makefile | .venv/installed
	$(BIN)/python .ci/install_python.py $(NEWEST) $(abspath $(NEWEST_DIR))
	$(NEWEST_DIR)/bin/python -m pip install --quiet --no-compile \
		filelock huggingface-hub hypothesis numpy opencv-python-headless pillow platformdirs pytest safetensors
	@touch $@

.venv/browser: | .venv/installed
	command -v chromium || command -v chromium-browser || command -v google-chrome || $(BIN)/playwright install chromium
	@touch $@
