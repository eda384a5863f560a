PYTHON ?= python3
CORES ?= all
# auto, cpu or cuda: the build of torch. auto takes cuda only where there is an NVIDIA GPU.
TORCH ?= auto
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --constraint envs/requirements.txt --editable

.PHONY: run test lint

run: .venv/installed
	$(BIN)/rallyflow run . --cores $(CORES)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

.venv/installed: pyproject.toml envs/requirements.txt
	@$(PYTHON) envs/install.py --check
	$(PYTHON) -m venv .venv
	@$(BIN)/python envs/install.py --torch $(TORCH)
	$(INSTALL) .
	@# pip compiles no editable package, and where Python may not write bytecode, every job would.
	@$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) ".[dev,spotter,vlm]"
	touch $@
