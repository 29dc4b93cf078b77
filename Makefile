# Every target does its own set-up, in .venv. All that it needs is Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
EXAMPLE := examples/second_digit.mlir

.PHONY: run test prove lint typing-tree bench clean

run: .venv/base.stamp
	cat $(EXAMPLE)
	$(BIN)/tilehist compile $(EXAMPLE) --target scalar --emit ir
	$(BIN)/tilehist check $(EXAMPLE)

test: .venv/dev.stamp
	$(BIN)/pytest -n auto --dist worksteal

prove: .venv/dev.stamp
	PYTHONPATH=tests $(BIN)/python -m proofs $(ARGS)

lint: .venv/dev.stamp typing-tree
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

# Type checkers cannot follow pyproject.toml's package-dir, so link the package together for them.
typing-tree:
	rm -rf build/typing && mkdir -p build/typing
	cp -rs $(CURDIR)/driver build/typing/tilehist
	cp -rs $(CURDIR)/runtime $(CURDIR)/dialects $(CURDIR)/passes $(CURDIR)/backends build/typing/tilehist/

bench: .venv/bench.stamp
	PYTHONPATH=tests $(BIN)/python benchmarks/host $(ARGS)

clean:
	rm -rf .venv build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/%.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
