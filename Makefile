PYTHON ?= python3
CORES ?= all
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --constraint envs/requirements.txt --editable

.PHONY: run test lint

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES)
	@echo "Open results/report.html"

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

.venv/installed: pyproject.toml envs/requirements.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) ".[dev,spotter,vlm]"
	touch $@
