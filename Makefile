PYTHON ?= python3
VENV ?= .venv
CPU_TORCH = 2.13.0
LOWEST = .venv-lowest
INSTALL = $(VENV)/bin/python -m pip install --no-compile $(PINS)

# Every worker imports torch and scikit-learn, which is slow unless Python may cache bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo benchmark docs test test-lowest lint install

demo: install
	$(VENV)/bin/sas-openml run demo

benchmark: $(VENV)/.r24-installed
	$(VENV)/bin/sas-openml run r24

# The pages link to files beside docs/, so the site is built from a copy that has those too.
MANUAL = README.md CHANGELOG.md CONTRIBUTING.md CITATION.cff LICENSE docs configspaces benchmarks \
  sas_openml/_sources/tables/demo/CREDITS.md
docs: $(VENV)/.dev-installed
	rm -rf build/manual && mkdir -p build/manual
	tar -cf - --exclude data --exclude venv --exclude __pycache__ $(MANUAL) | tar -xf - -C build/manual
	$(VENV)/bin/mkdocs build --strict
	@echo "The manual is build/site/index.html"

test: $(VENV)/.dev-installed
	$(VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(TESTS)

# Pins each `name>=version` in pyproject.toml to that version, so a floor that cannot be installed fails.
test-lowest:
	mkdir -p $(LOWEST)
	sed -En '/^requires/d; s/.*"([A-Za-z0-9_-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > $(LOWEST)/pins.txt
	$(MAKE) test VENV=$(LOWEST) PINS='--constraint $(LOWEST)/pins.txt' \
	  CPU_TORCH=$$(sed -n 's/^torch==//p' $(LOWEST)/pins.txt)

lint: $(VENV)/.dev-installed
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml $(VENV)/.torch-installed
	$(INSTALL) --editable .
	touch $@

$(VENV)/.r24-installed: pyproject.toml $(VENV)/.torch-installed
	$(INSTALL) --editable '.[r24]'
	touch $@ $(VENV)/.installed

$(VENV)/.dev-installed: pyproject.toml $(VENV)/.torch-installed
	$(INSTALL) --editable '.[dev]'
	touch $@ $(VENV)/.installed $(VENV)/.r24-installed

# PyPI's Linux wheel brings gigabytes of CUDA, so a machine without a GPU gets the CPU build:
# from wherever pip is set to look, or else from PyTorch's own index. Elsewhere pip picks the release.
$(VENV)/.torch-installed:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
	  $(INSTALL) --no-deps torch==$(CPU_TORCH)+cpu 2>/dev/null || \
	  $(INSTALL) --no-deps torch==$(CPU_TORCH)+cpu --index-url https://download.pytorch.org/whl/cpu; \
	fi
	touch $@
