PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Tests open exports with these. Their own requirements would bring numpy 1 and a second OpenCV.
CONSUMERS := nuscenes-devkit trackeval

.PHONY: demo test test-slow lint docs catalogue

demo: .venv/product
	$(BIN)/framegate preview street --out out/street.png
	$(BIN)/framegate generate street --out out/street
	$(BIN)/framegate report out/street --out out/street.html
	@echo "The release is out/street and the contact sheet out/street.png. Now open out/street.html"

test: .venv/tools
	$(BIN)/pytest -q -n auto -m "not slow"

test-slow: .venv/tools
	$(BIN)/pytest -q -n auto -m slow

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
