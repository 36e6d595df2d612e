PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
PORT ?= 5000
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder
READY := $(VENV)/.installed

.PHONY: repro test test-slow lint compare ui bench check-gpu install

repro: $(READY)  ## Train, compare and track. PRESET=, CORPUS= and the others below change params.yaml first.
ifneq ($(PRESET)$(CORPUS)$(COLUMN)$(TARGET)$(CONDITION)$(START_FROM),)
	$(BIN)/nextword preset "$$PRESET" --corpus "$$CORPUS" --column "$$COLUMN" --target "$$TARGET" \
		--condition "$$CONDITION" --start-from "$$START_FROM"
endif
	@git rev-parse --git-dir >/dev/null 2>&1 || $(BIN)/dvc config --local core.no_scm true
	@$(BIN)/python stages/check.py
	$(BIN)/dvc repro

test: $(READY)
	$(PYTEST) -m 'not slow'

test-slow: $(READY)  ## Long trainings, and whole projects, killed, upgraded and served.
	$(PYTEST) -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

compare: $(READY)
	@$(BIN)/nextword compare

ui: $(READY)
	@$(BIN)/nextword ui --port $(PORT)

bench: $(READY)
	$(BIN)/python benchmarks/run.py --corpus "$${CORPUS:-data/raw/ptb}" $(ARGS)

check-gpu: $(READY)
	$(BIN)/python -m nextword.gpu_check

install: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "nextword needs Python 3.14: make PYTHON=path/to/python3.14")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev,onnx]'
	touch $@
