PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
READY := .venv/installed
FULL := .venv/installed-full
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)

.PHONY: all paper setup quick test lint check check-paper baseline resume report graph lock

all: $(READY)
	$(SNAKEMAKE) all

paper: $(READY)
	$(SNAKEMAKE) paper

setup: $(FULL)

# Only what the figures need.
$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable .
	touch $@

# PyTorch, and the tools for tests and linting.
$(FULL): $(READY)
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	touch $@

quick: $(READY)
	$(SNAKEMAKE) all --configfile workflow/config/quick.yaml

test: $(FULL)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(FULL)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow

check: all
	$(BIN)/benign diff figures figures/reference

check-paper: paper
	$(BIN)/benign diff figures figures/reference --only figure2 figure4 figure5 figure6 figure7 figure8 figure_krr

baseline: all
	$(BIN)/benign accept figures figures/reference --page docs/verdicts.md

# After a kill or a full disk, once no job of the old run is left.
resume: $(READY)
	$(BIN)/snakemake --unlock
	$(SNAKEMAKE) all

report: all
	$(BIN)/snakemake all --report report.html

# Needs Graphviz.
graph: $(READY)
	$(BIN)/snakemake figure2 figure_sgd --rulegraph | dot -Tsvg -o docs/rulegraph.svg

# Pins what .venv holds. A plain torch version admits the CPU and the CUDA build alike.
lock:
	$(BIN)/python -m pip freeze --exclude-editable | sed -E '/^(nvidia|triton|cuda)/d; s/\+.*//' > requirements.lock
