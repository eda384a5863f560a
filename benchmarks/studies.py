"""Studies for the benchmarks that go through the workflow."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from rallyflow.tables import write_table

RALLYFLOW = (sys.executable, "-m", "rallyflow.cli")
"""The command `rallyflow`, in this interpreter."""


def new_study(study: Path, config: str = "{}", **sheets: Sequence[Mapping[str, object]]) -> Path:
    """Replace a folder with a study that has this config.yaml, and the rows of each sheet under the sheet's name."""
    shutil.rmtree(study, ignore_errors=True)
    (study / "config").mkdir(parents=True)
    (study / "config" / "config.yaml").write_text(config, encoding="utf-8")
    for name, rows in sheets.items():
        write_table(study / "config" / f"{name}.tsv", tuple(rows[0]), rows)
    return study


def run_study(study: Path, *arguments: str, cores: int = 1) -> None:
    """Call `rallyflow run`, and raise an error with its output if it fails."""
    command = [*RALLYFLOW, "run", str(study), *arguments, "--cores", str(cores)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise RuntimeError(f"The workflow failed in {study}:\n{done.stdout}")
