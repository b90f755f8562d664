PYTHON ?= python3
VENV ?= .venv
TORCH = torch==2.13.0
INSTALL = $(VENV)/bin/python -m pip install --no-compile

# Every worker imports torch and scikit-learn, which is slow unless Python may cache bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint install

demo: install
	$(VENV)/bin/sas-openml run demo

test: $(VENV)/.dev-installed
	$(VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.dev-installed
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml $(VENV)/.torch-installed
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev-installed: pyproject.toml $(VENV)/.torch-installed
	$(INSTALL) --editable '.[dev]'
	touch $@ $(VENV)/.installed

# PyPI's Linux wheel brings gigabytes of CUDA, so a machine without a GPU gets the CPU build:
# from wherever pip is set to look, or else from PyTorch's own index.
$(VENV)/.torch-installed:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	if [ "$$(uname)" != Linux ] || nvidia-smi >/dev/null 2>&1; then \
	  $(INSTALL) $(TORCH); \
	else \
	  $(INSTALL) --no-deps $(TORCH)+cpu 2>/dev/null || \
	  $(INSTALL) --no-deps $(TORCH)+cpu --index-url https://download.pytorch.org/whl/cpu; \
	fi
	touch $@
