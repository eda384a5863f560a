"""What every rule's script shares: its files, its log, its warnings, and results that appear whole or not at all."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from rallyflow import progress
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.study.provenance import Recipes, Record, named_files, record_path, result_digest

T = TypeVar("T")

UNFINISHED = Path("results/.unfinished")
"""Where jobs write until they are done. It lies in `results/`, as a file moves atomically only within a file system."""
ERROR_PREFIX = "Error: "
"""Starts the line of a job's log that says why it failed."""
WATCHED = "RALLYFLOW_WATCHED"
"""An environment variable. Where it is set, a job notes its progress for `rallyflow run`, and draws no bar."""
CALL = "RALLYFLOW_CALL"
"""An environment variable: the token of the call that started the job."""
LATEST_CALL = Path(".snakemake/rallyflow/latest_call")
"""Holds the latest call's token. A job that outlived a killed call must change nothing once another has begun."""


class Job:
    """One job, as its script sees it."""

    def __init__(self, snakemake: Any) -> None:
        _stop_if_superseded()
        self._snakemake = snakemake
        self.params = snakemake.params
        self.wildcards = snakemake.wildcards
        self.threads: int = min(snakemake.threads, os.cpu_count() or 1)
        """`--cores 16` on a laptop must not start more busy threads than it has cores."""
        self._inputs = named_files(snakemake.input)
        self._outputs = {name: Path(path) for name, path in snakemake.output.items()}
        self._recipe = Recipes().of(snakemake)
        self._workspace = workspace_of(snakemake)
        self.scratch = self._workspace / _hash(repr(self._recipe))
        """A folder that outlasts a kill, for work to resume from. Only a job with the same recipe finds it again."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        for leftover in set(self._workspace.iterdir()) - {self.scratch}:
            shutil.rmtree(leftover, ignore_errors=True)
        self._drafts = Path(tempfile.mkdtemp(prefix="drafts-", dir=self._workspace))

    def input(self, name: str) -> Path:
        [path] = self.inputs(name)
        return path

    def optional_input(self, name: str) -> Path | None:
        return next(iter(self.inputs(name)), None)

    def read_optional(self, name: str, read: Callable[[Path], T]) -> T | None:
        return read(path) if (path := self.optional_input(name)) else None

    def inputs(self, name: str) -> list[Path]:
        return [Path(file) for file in self._inputs.get(name, [])]

    def output(self, name: str) -> Path:
        """Where to write this output. It is moved into place when the script has succeeded."""
        return self._drafts / self._outputs[name].name

    def _note_progress(self, share: float) -> None:
        _stop_if_superseded()
        (self._drafts / "progress").write_text(f"{share:.4f}")

    def _commit(self, messages: list[str]) -> None:
        """Each record goes first. Snakemake has removed the old result, so none ever lies beside a wrong record."""
        _stop_if_superseded()
        # Of an input that was edited meanwhile, either version may have been read. The next call makes this anew.
        is_known = Recipes().of(self._snakemake) == self._recipe
        recipe = self._recipe if is_known else replace(self._recipe, inputs={})
        for name, result in self._outputs.items():
            record = self._drafts / "record"
            Record(recipe, result_digest(self.output(name)), messages).write(record)
            record_path(result).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(record, record_path(result))
            shutil.move(self.output(name), result)
        shutil.rmtree(self._workspace, ignore_errors=True)


def run(main: Callable[[Job], None], snakemake: Any) -> None:
    """Run a script. Its warnings go into the records of its results, where the report finds them."""
    name = " ".join([snakemake.rule, *snakemake.wildcards])
    started = time.monotonic()
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RallyflowWarning)
        try:
            job = Job(snakemake)
            if WATCHED in os.environ:
                progress.listener.set(job._note_progress)
            main(job)
            ours = (
                " ".join(str(warning.message).split()) for warning in caught if warning.category is RallyflowWarning
            )
            job._commit(messages := list(dict.fromkeys(ours)))
        except InputError as error:
            print(f"{ERROR_PREFIX}{error}", file=log)
            sys.exit(f"Error, {name}: {error}")
        except Exception as error:
            traceback.print_exc(file=log)
            print(f"{ERROR_PREFIX}{snakemake.rule} failed ({error}). {_cure(error, log.name)}", file=log)
            raise
        finally:
            log.writelines(f"{warning.category.__name__}: {warning.message}\n" for warning in caught)
        print(f"{name}: done in {time.monotonic() - started:.1f} s", file=log)
    sys.stderr.writelines(f"Warning, {name}: {message}\n" for message in messages)


def workspace_of(job: Any) -> Path:
    """The folder in which a job works. `job` has Snakemake's `output`."""
    return UNFINISHED / _hash(str(job.output[0]))


def progress_of(job: Any) -> float:
    """The share of a running job that is done, as far as it has said."""
    with suppress(OSError, ValueError, StopIteration):
        return float(next(workspace_of(job).glob("*/progress")).read_text())
    return 0.0


def _stop_if_superseded() -> None:
    if CALL in os.environ and LATEST_CALL.exists() and LATEST_CALL.read_text() != os.environ[CALL]:
        sys.exit("A later call has taken over this study.")


def _cure(error: Exception, log: str) -> str:
    if isinstance(error, OSError):
        return "Check the disk's free space and permissions, and run again."
    return f"That is a fault in rallyflow: report it with {log}."


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
