PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Tests open exports with these. Their own requirements would bring numpy 1 and a second OpenCV.
CONSUMERS := cityscapesScripts nuscenes-devkit trackeval
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

# Many tests start a new Python, which would compile all of the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-aarch64 test-versions test-detectron2 lint docs catalogue

demo: .venv/product
	$(BIN)/framegate preview street --out out/street.png
	$(BIN)/framegate generate street --out out/street
	$(BIN)/framegate report out/street --out out/street.html
	@echo "The release is out/street and the contact sheet out/street.png. Now open out/street.html"

test: .venv/tools
	$(PYTEST) -m "not slow"

test-slow: .venv/tools
	$(PYTEST) -m "slow and not detectron2"

# These three are too long for CI.
test-aarch64:
	.ci/aarch64

test-versions:
	.ci/versions oldest
	.ci/versions newest

test-detectron2: .venv/tools .venv/detectron2
	FRAMEGATE_TEST_DETECTRON2=$(CURDIR)/.venv/detectron2/bin/python $(BIN)/pytest -q tests/factory/exports/test_detectron2.py

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typing $(BIN)/lint-imports

# Rewrites the reference tables in docs/ from the source.
docs: .venv/product
	$(BIN)/python docs/tables.py

# Publishes the hashes of the built-in models, textures and constants, after a change to one.
catalogue: .venv/product
	$(BIN)/python tests/gate/test_catalogue.py

.venv/product: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/tools: .venv/product
	$(PIP) --editable ".[test]"
	$(PIP) --no-deps $(CONSUMERS)
	touch $@

.venv/detectron2: | .venv/product
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge "detectron2=*=cpu*" shapely pip
	$@/bin/python -m pip install --quiet --no-deps --constraint constraints.txt cityscapesScripts
