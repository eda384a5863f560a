"""One call of the workflow: what it does before its first job, and after a failure."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Collection, Iterable, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from rallyflow.errors import InputError
from rallyflow.study import outputs
from rallyflow.study.job import CALL, ERROR_PREFIX, LATEST_CALL, UNFINISHED, workspace_of
from rallyflow.study.packaged import SNAKEFILE
from rallyflow.study.set_aside import RESULTS, SetAside, leftovers, remove_empty_folders
from rallyflow.study.study import Study

LOCK = Path(".snakemake/rallyflow/lock")
SNAKEMAKE_LOCKS = Path(".snakemake/locks")
FAILED_ROWS = "RALLYFLOW_FAILED_ROWS"
"""An environment variable: the file that tells the second pass of `--keep-going` which rows to leave out."""
SUMMARY_TARGETS = {"all": RESULTS, "evaluation": RESULTS / "evaluation", "plausibility": RESULTS / "plausibility"}
"""The targets that sum up all rows, each with the folder in which it decides what belongs."""

SnakemakeJob = Any


class Observer:
    """Is told how a call goes. This one leaves the telling to Snakemake; `rallyflow run` sets its own."""

    def waiting(self, message: str) -> None:
        print(message, file=sys.stderr)

    def started(self, call: "Call") -> None:
        for message in call.study.warnings:
            print(f"Warning: {message}", file=sys.stderr)
        for message in call.notes():
            print(message, file=sys.stderr)

    def finished(self, job: SnakemakeJob) -> None:
        pass


observer: ContextVar[Observer | None] = ContextVar("observer", default=None)


class Call:
    """Jobs are Snakemake's, and only rallyflow's own among them."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.keep_going = False
        """Snakemake tells this only when it begins to plan, after it has read the rules."""
        self.observer = observer.get() or Observer()
        self.jobs: Collection[SnakemakeJob] = ()
        """All that the targets need, also those that are up to date."""
        self.due: set[SnakemakeJob] = set()
        self.done: set[SnakemakeJob] = set()
        self.targets: list[str] = []
        """Those of SUMMARY_TARGETS that were asked for."""
        self.set_aside = SetAside()
        self.edited: list[Path] = []
        self.failures: list[str] = []
        self._lock: IO[str] | None = None

    def lock(self) -> None:
        """Wait until no other call is at work on the study, and clear the locks of any that died.

        The system releases this kind of lock with its process, so a lock of Snakemake's that is left has no owner.
        """
        LOCK.parent.mkdir(parents=True, exist_ok=True)
        self._lock = LOCK.open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.observer.waiting("Another call is at work on this study. Waiting for it to end.")
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        except OSError:  # Some cluster file systems have no such locks. Snakemake's own then stand.
            return
        SNAKEMAKE_LOCKS.mkdir(exist_ok=True)  # A call that we have waited for has removed it.
        for stale in SNAKEMAKE_LOCKS.glob("*.lock"):
            stale.unlink()
        os.environ[CALL] = uuid.uuid4().hex
        LATEST_CALL.write_text(os.environ[CALL])

    def start(self, needed: Collection[str]) -> None:
        """Set aside what was edited, as its job would overwrite it, and what is not among the `needed` files."""
        self.set_aside.take(self.edited)
        spared = [RESULTS / folder for folder in self.study.sheets.refused_folders]
        if not self.study.failed:  # The first pass has done it, and knew all rows.
            for target in self.targets:
                self.set_aside.take(leftovers(SUMMARY_TARGETS[target], needed, spared))
                remove_empty_folders(SUMMARY_TARGETS[target])
            if "all" in self.targets and UNFINISHED.is_dir():
                for workspace in set(UNFINISHED.iterdir()) - set(map(workspace_of, self.due)):
                    shutil.rmtree(workspace, ignore_errors=True)
        self.observer.started(self)

    def finish(self, job: SnakemakeJob) -> None:
        self.done.add(job)
        self.observer.finished(job)

    def notes(self, study: Path = Path()) -> list[str]:
        """Sentences on what was set aside."""
        results, folder = self.set_aside.results, study / (self.set_aside.folder or "")
        notes = [f"Set aside {len(results)} old results in {folder}. Delete it when you like."] if results else []
        if self.edited:
            notes.append(
                f"{len(self.edited)} of them, such as {self.edited[0]}, were edited or have no record, and are made "
                "anew. To correct a result, name a copy of it in the sheet."
            )
        return notes

    def fail(self, failed: Iterable[SnakemakeJob], overrides: Mapping[str, Any]) -> None:
        """Say why jobs failed, and leave no old result that could be taken for a new one.

        Under --keep-going, a second pass then makes the summaries and the report of the rows that are whole.
        """
        reasons = {job: _reason(job) for job in sorted(self.due.intersection(failed), key=lambda job: job.output[0])}
        unfinished = self.due - self.done
        failed_rows = self._failed_rows(reasons, unfinished)
        refusals = self.study.sheets.refused
        others = [text for job, text in reasons.items() if not job.wildcards and outputs.REFUSAL not in job.output]
        self.failures = [*refusals, *(f"{place}: {text}" for place, text in failed_rows.items()), *others]
        outdated = (job for job in unfinished if not job.wildcards or self._place(job) in failed_rows)
        self.set_aside.take(Path(file) for job in outdated for file in job.output if _is_shown(file))
        if self.keep_going and failed_rows and self.targets and not self.study.failed:
            self._summarise_without(failed_rows, overrides)
        for failure in self.failures:
            print(f"Not done: {failure}", file=sys.stderr)

    def _failed_rows(self, reasons: Mapping[SnakemakeJob, str], unfinished: Collection[SnakemakeJob]) -> dict[str, str]:
        """By its place, why each row cannot be finished: a job of its own failed, or one that it waits for."""
        rows = {self._place(job): reason for job, reason in reasons.items() if job.wildcards}
        for job, reason in reasons.items():
            cause = f"needs {self._place(job)}, which failed." if job.wildcards else reason
            for waiting in job.dag.bfs(job.dag.depending, job):
                if waiting in unfinished and waiting.wildcards:
                    rows.setdefault(self._place(waiting), cause)
        return {place: rows[place] for place in self.study.sheets.places.values() if place in rows}

    def _place(self, job: SnakemakeJob) -> str:
        return self.study.sheets.places[self.study.row(job.wildcards)]

    def _summarise_without(self, failed_rows: Mapping[str, str], overrides: Mapping[str, Any]) -> None:
        """Snakemake cannot change a job's inputs once it has planned, so this takes a call of its own."""
        with tempfile.TemporaryDirectory() as scratch:
            rows, config = Path(scratch, "rows.json"), Path(scratch, "config.json")
            rows.write_text(json.dumps(failed_rows), encoding="utf-8")
            config.write_text(json.dumps(overrides, default=str), encoding="utf-8")
            command = [sys.executable, "-m", "snakemake", *self.targets, "--snakefile", str(SNAKEFILE), "--cores", "1"]
            command += ["--configfile", str(config), "--keep-going", "--nolock"]
            with Path("logs/without_failed_rows.log").open("w") as log:
                subprocess.run(command, env=os.environ | {FAILED_ROWS: str(rows)}, stdout=log, stderr=log, check=False)


def rows_that_failed() -> dict[str, str]:
    """In the second pass of `--keep-going`, why each row failed in the first, by its place. Otherwise empty."""
    return json.loads(Path(os.environ[FAILED_ROWS]).read_bytes()) if FAILED_ROWS in os.environ else {}


def check_writable(study: Path) -> None:
    """Refuse a study in which a call could not write."""
    for folder in (study, *(study / name for name in (".snakemake", "logs", RESULTS) if (study / name).exists())):
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(
                f"{folder}: cannot be written to ({error.strerror}). Copy the study to a folder of your own, "
                "or change its permissions."
            ) from error


def _is_shown(file: str) -> bool:
    """Whether a person reads this result. Weights and the demo's files are only ever read by jobs."""
    return Path(file).parts[1] not in ("weights", "spotter", "demo")


def _reason(job: SnakemakeJob) -> str:
    """From the job's log. In Snakemake's output it stood far up, or on another machine."""
    log = Path(job.log[0])
    text = log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""
    for line in text.splitlines():
        if line.startswith(ERROR_PREFIX):
            return line.removeprefix(ERROR_PREFIX)
    return f"{job.rule.name} was stopped, or ran out of memory or disk space. Run again to go on from there."
