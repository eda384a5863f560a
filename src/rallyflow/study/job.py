"""What every rule's script shares: its log, its warnings and its way of failing."""

import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from rallyflow.errors import InputError, RallyflowWarning

T = TypeVar("T")


class Job:
    """Snakemake's view of one job, with its files as paths."""

    def __init__(self, snakemake: Any) -> None:
        self.params = snakemake.params
        self.wildcards = snakemake.wildcards
        self.threads: int = min(snakemake.threads, os.cpu_count() or 1)
        """`--cores 16` on a laptop must not start more busy threads than it has cores."""
        self._snakemake = snakemake

    def input(self, name: str) -> Path:
        [path] = self.inputs(name)
        return path

    def optional_input(self, name: str) -> Path | None:
        return next(iter(self.inputs(name)), None)

    def read_optional(self, name: str, read: Callable[[Path], T]) -> T | None:
        return read(path) if (path := self.optional_input(name)) else None

    def inputs(self, name: str) -> list[Path]:
        files = self._snakemake.input.get(name, [])
        return [Path(file) for file in ([files] if isinstance(files, str) else files)]

    def output(self, name: str) -> Path:
        return Path(self._snakemake.output[name])


def run(main: Callable[[Job], None], snakemake: Any) -> None:
    """Run a script. Its warnings go to the output named `warnings`, a line each, for the report."""
    name = " ".join([snakemake.rule, *snakemake.wildcards])
    started = time.monotonic()
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RallyflowWarning)
        try:
            main(Job(snakemake))
        except InputError as error:
            message = f"Error: {_place(snakemake.wildcards)}{error}"
            print(message, file=log)
            sys.exit(message)
        except Exception:
            traceback.print_exc(file=log)
            raise
        finally:
            log.writelines(f"{warning.category.__name__}: {warning.message}\n" for warning in caught)
        print(f"{name}: done in {time.monotonic() - started:.1f} s", file=log)
    ours = dict.fromkeys(" ".join(str(w.message).split()) for w in caught if w.category is RallyflowWarning)
    sys.stderr.writelines(f"Warning, {name}: {message}\n" for message in ours)
    if path := snakemake.output.get("warnings"):
        Path(path).write_text("".join(f"{message}\n" for message in ours), encoding="utf-8")


def _place(wildcards: Any) -> str:
    """Looked up only on failure: a row number among the params would rerun a job whenever its row moves."""
    from rallyflow.study.sheets import read_sheets

    sheets = read_sheets(Path())
    row = sheets.clips.get(wildcards.get("clip")) or sheets.motions.get(wildcards.get("motion"))
    return f"{sheets.places[row]}: " if row else ""
