"""What every rule's script shares: its files, its log, its warnings, and results that appear whole or not at all."""

import json
import os
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from rallyflow import progress
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.study.provenance import RESULTS, STATE, Record, Snapshot, Task, record_path, result_digest
from rallyflow.study.set_aside import SetAside

T = TypeVar("T")

UNFINISHED = RESULTS / ".unfinished"
"""The folder where tasks write until their job is done. It lies in `results/`, so that files move atomically."""
STARTED = STATE / "started"
"""The folder with a file for each task that this call has started and not finished. That of a failed one says why."""
LATEST_CALL = STATE / "latest_call"
"""The file that identifies the latest call of the workflow, so that a job that outlived a killed call can stop."""
CALL = "RALLYFLOW_CALL"
"""The environment variable that identifies this call of the workflow: its folder in `set_aside/`, and its process."""
FORCED = "RALLYFLOW_FORCED"
"""The environment variable with a JSON list of the rules and files that the user has forced, with * for all."""
WATCHED = "RALLYFLOW_WATCHED"
"""The environment variable that makes a job write its progress to a file for `rallyflow run`, and draw no bar."""


class Job:
    """One task of a Snakemake job, as its script sees it: its inputs, outputs, params and threads."""

    def __init__(self, task: Task, threads: int, files: Snapshot) -> None:
        self.params = SimpleNamespace(**task.params)
        self.threads = min(threads, os.cpu_count() or 1)
        """The number of threads that the script may use: the rule's, but no more than the machine has cores."""
        self._task, self._files, self._recipe = task, files, files.recipe(task)
        self.scratch = UNFINISHED / f"{task.id}-{self._recipe.key}"
        """The task's folder for checkpoints. It outlasts a kill, for a task with the same inputs, params and code."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        self._drafts = Path(tempfile.mkdtemp(prefix="drafts-", dir=self.scratch))

    def input(self, name: str) -> Path:
        [path] = self.inputs(name)
        return path

    def optional_input(self, name: str) -> Path | None:
        return next(iter(self.inputs(name)), None)

    def read_optional(self, name: str, read: Callable[[Path], T]) -> T | None:
        return read(path) if (path := self.optional_input(name)) else None

    def inputs(self, name: str) -> list[Path]:
        return [Path(file) for file in self._task.inputs.get(name, [])]

    def output(self, name: str) -> Path:
        """The temporary path at which to write a named output. It is moved into place when the whole job succeeds."""
        return self._drafts / Path(self._task.outputs[name]).name

    def _make(self, main: Callable[["Job"], None]) -> list[warnings.WarningMessage]:
        """Run the script's `main`, write a provenance record beside each draft output, and return the warnings."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RallyflowWarning)
            main(self)
        ours = (" ".join(str(each.message).split()) for each in caught if each.category is RallyflowWarning)
        messages = list(dict.fromkeys(ours))
        # Of an input that was edited meanwhile, either version may have been read. The next call makes this anew.
        is_known = self._files.is_untouched(self._task) or Snapshot().recipe(self._task) == self._recipe
        recipe = self._recipe if is_known else replace(self._recipe, inputs={})
        for draft in map(self.output, self._task.outputs):
            Record(recipe, result_digest(draft), messages).write(draft)
        return caught

    def _find(self, set_aside: SetAside) -> bool:
        """Copy earlier results of the same inputs, params and code as the drafts, and say whether all were found."""
        for draft in map(self.output, self._task.outputs):
            places = [*self.scratch.glob(f"*/{draft.name}"), *set_aside.places_of(self._recipe.key, draft.name)]
            if not any(self._copy(place, draft) for place in places):
                return False
        return True

    def _copy(self, place: Path, draft: Path) -> bool:
        with suppress(FileNotFoundError):  # Another job may move or replace it at any moment, so the copy is judged.
            shutil.copyfile(place, draft)
            record_path(draft).parent.mkdir(exist_ok=True)
            shutil.copyfile(record_path(place), record_path(draft))
            return (record := Snapshot().intact_record(draft)) is not None and record.recipe == self._recipe
        return False

    def _commit(self, set_aside: SetAside) -> None:
        """Move the task's draft outputs into `results/`; a costly one as a copy, as the job may yet fail.

        An old result is set aside if it was edited, or if it was costly and has another recipe.
        """
        for name, result in ((name, Path(path)) for name, path in self._task.outputs.items()):
            old = Snapshot().intact_record(result)
            if old is None or (self._task.is_costly and old.recipe != self._recipe):
                set_aside.take(result)
            draft = self.output(name)
            whole = shutil.copyfile(draft, self._drafts / ".copy") if self._task.is_costly else draft
            result.unlink(missing_ok=True)
            record_path(result).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(record_path(draft), record_path(result))
            shutil.move(whole, result)


def run(main: Callable[[Job], None], snakemake: Any, prepare: Callable[[list[Job]], None] | None = None) -> None:
    """Run a script on each of the job's tasks whose results are out of date. One that fails does not stop the others.

    Snakemake takes back all the outputs of a job that fails, so finished tasks wait as drafts until the last is done.
    `prepare` does first what the tasks gain from doing together, and leaves each one's part in its scratch folder.
    """
    tasks: list[Task] = snakemake.params.tasks
    files, set_aside = Snapshot(), SetAside(os.environ.get(CALL, "").partition(" ")[0])
    # An input that was added to the rule beside its stage is in no recipe. The one other input is the stamp.
    is_added = len({*snakemake.input} - {file for task in tasks for some in task.inputs.values() for file in some}) > 1
    may_reuse = not (is_added or is_forced(snakemake.rule, snakemake.output))
    due = [task for task in tasks if not (may_reuse and files.is_current(task))]
    drafted: dict[str, Job] = {}
    (log := Path(snakemake.log[0])).touch()

    def note(line: str) -> None:
        with log.open("a", encoding="utf-8") as file:
            print(line, file=file)

    def is_found(job: Job) -> bool:
        return may_reuse and job._task.is_costly and job._find(set_aside)

    def draft(task: Task) -> None:
        job, began = Job(task, snakemake.threads, files), time.monotonic()
        if is_found(job):
            note(f"{task.name}: found again")
        else:
            for warning in job._make(main):
                note(f"{task.name}: {warning.category.__name__}: {warning.message}")
                if warning.category is RallyflowWarning:
                    print(f"Warning, {task.name}: {warning.message}", file=sys.stderr)
            note(f"{task.name}: done in {time.monotonic() - began:.1f} s")
        drafted[task.id] = job

    def commit(task: Task) -> None:
        drafted[task.id]._commit(set_aside)

    if prepare and (jobs := list(filterfalse(is_found, (Job(task, snakemake.threads, files) for task in due)))):
        if WATCHED in os.environ:
            progress.listener.set(partial(_note_progress, tasks[0], 0, 1))
        if not _attempt(lambda _: prepare(jobs), jobs[0]._task, log):
            sys.exit(1)
    for step in (draft, commit):
        succeeded = []
        for done, task in enumerate(due):
            if WATCHED in os.environ:
                progress.listener.set(partial(_note_progress, tasks[0], done, len(due)))
            succeeded.append(_attempt(step, task, log))
        if not all(succeeded):
            sys.exit(1)
    for job in drafted.values():
        shutil.rmtree(job.scratch, ignore_errors=True)


def _attempt(step: Callable[[Task], None], task: Task, log: Path) -> bool:
    """Run one step of a task, and say if it succeeded. A failure's reason goes to stderr, the log and `STARTED`."""
    _stop_if_superseded()
    try:
        STARTED.mkdir(parents=True, exist_ok=True)
        (STARTED / task.id).write_bytes(b"")
        step(task)
        (STARTED / task.id).unlink()
        return True
    except KeyboardInterrupt:
        sys.exit(1)
    except InputError as error:
        reason = details = str(error)
    except OSError as error:
        reason = f"{task.name} failed ({error}). Check the disk's free space and permissions, and run again."
        details = traceback.format_exc()
    except Exception as error:
        reason = f"{task.name} failed ({error}). That is a fault in rallyflow: report it with {log}."
        details = traceback.format_exc()
    print(f"Error, {task.name}: {reason}", file=sys.stderr)
    with suppress(OSError), log.open("a", encoding="utf-8") as file:  # The disk may be full.
        (STARTED / task.id).write_text(reason, encoding="utf-8")
        print(f"{task.name}: {details}", file=file)
    return False


def is_forced(rule: str, outputs: Collection[str]) -> bool:
    """Whether the user has forced this job, so that no old result is taken. A module's rule may have got a prefix."""
    forced = json.loads(os.environ.get(FORCED, "[]"))
    return any(name in ("*", rule) or name.endswith(f"_{rule}") or name in outputs for name in forced)


def failure_of(task: Task) -> str | None:
    """Why a task that this call has started did not finish. None if it did, or was never started."""
    stopped = f"{task.name} was stopped, or ran out of memory or disk space. Run again to go on from there."
    return (note.read_text(encoding="utf-8") or stopped) if (note := STARTED / task.id).exists() else None


def read_progress() -> dict[str, float]:
    """The share of its work that each running job has reported as done, by the id of its first task."""
    shares = {}
    for path in STARTED.glob("*.progress"):
        with suppress(OSError, ValueError):
            shares[path.stem] = float(path.read_text())
    return shares


def _note_progress(first: Task, tasks_done: int, tasks: int, share: float) -> None:
    _stop_if_superseded()
    (STARTED / f"{first.id}.progress").write_text(f"{(tasks_done + share) / tasks:.4f}")


def _stop_if_superseded() -> None:
    if CALL in os.environ and LATEST_CALL.exists() and LATEST_CALL.read_text() != os.environ[CALL]:
        sys.exit("A later call has taken over this study.")
