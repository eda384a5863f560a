PYTHON ?= python3
CORES ?= all
# Such as spotter,vlm. Only spotter and train bring torch.
EXTRAS ?=
# auto, cpu or cuda: the build of torch. auto takes cuda only where there is an NVIDIA GPU.
TORCH ?= auto
# The benchmarks' topics or tables, such as video or events.accuracy. Empty runs all but the costly ones.
TABLES ?=
ALL_EXTRAS = dev,spotter,train,vlm,warp
BIN = .venv/bin
INSTALL = $(BIN)/pip install --quiet --constraint envs/requirements.txt --editable

.PHONY: run test lint benchmarks

run: .venv/installed$(if $(EXTRAS),-$(EXTRAS))
	$(BIN)/rallyflow run . --cores $(CORES)

test: .venv/installed-$(ALL_EXTRAS)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-$(ALL_EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

benchmarks: .venv/installed-$(ALL_EXTRAS)
	$(BIN)/python -m benchmarks $(TABLES)

.venv/installed: pyproject.toml envs/requirements.txt
	@$(PYTHON) envs/install.py --check
	$(PYTHON) -m venv .venv
	@echo "Downloading the dependencies: about 0.4 GB, which take 1.1 GB on disk."
	$(INSTALL) .
	@# pip compiles no editable package, and where Python may not write bytecode, every job would.
	@$(BIN)/python -m compileall -q src
	touch $@

.venv/installed-%: .venv/installed
	@$(if $(findstring spotter,$*)$(findstring train,$*),$(BIN)/python envs/install.py --torch $(TORCH))
	$(INSTALL) ".[$*]"
	touch $@
