PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PEER := .venv-peer/.installed

.PHONY: install demo test lint format reference report pins benchmark-quality benchmark-speed

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet --constraint requirements.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python \
		--requirements requirements.txt --editable .
	touch $@

demo: $(INSTALLED)
	$(BIN)/slatehouse demo

# Two workers share the cores, so idle library threads must sleep rather than spin.
test: lint
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --quiet

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/sqlfluff lint --processes 0 src

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

reference: $(INSTALLED)
	$(BIN)/python docs/write_reference.py

DATA ?= ../shared/data
report: $(INSTALLED)
	$(BIN)/python -m benchmarks.studies $(DATA)

pins: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --all-extras --group dev --output-file requirements.txt

# RecTools needs an older NumPy, so it has an environment of its own.
$(PEER): benchmarks/peer/requirements.txt | $(INSTALLED)
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-peer
	$(BIN)/uv pip install --quiet --python .venv-peer/bin/python --requirements $<
	touch $@

benchmark-quality: $(PEER)
	$(BIN)/python -m benchmarks.quality --peer-python .venv-peer/bin/python

benchmark-speed: $(PEER)
	$(BIN)/python -m benchmarks.speed
