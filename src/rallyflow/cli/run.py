"""The command `rallyflow run`."""

import os
import sys
from pathlib import Path

from rallyflow.errors import InputError
from rallyflow.study.packaged import SNAKEFILE

SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--workflow-profile", "--executor", "-e")
"""Without one of these, a run takes all of this machine's cores."""


def run(study: Path, arguments: list[str]) -> None:
    if not (study / "config").is_dir():
        raise InputError(f"{study}: is not a study, as it has no config folder. Make one with rallyflow init.")
    where = [f"--snakefile={SNAKEFILE}", f"--directory={study.resolve()}"]
    cores = [] if any(argument.startswith(SETS_CORES) for argument in arguments) else ["--cores=all"]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *where, *cores, *arguments])
