"""One invocation of the Snakemake workflow (a call): what it does before its first job, and after its last."""

import atexit
import gc
import json
import os
import shutil
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rallyflow.files import read_json
from rallyflow.sheets.reading import stop_for
from rallyflow.study import outputs
from rallyflow.study.checks import check_folder, check_ids_for_cluster, check_rows, check_space, stop_on_bad_input
from rallyflow.study.job import CALL, FORCED, LATEST_CALL, STARTED, failure_of
from rallyflow.study.loading import load_study
from rallyflow.study.plan import STAMP, Flags, Plan, PlannedJob
from rallyflow.study.provenance import RESULTS, STATE, Record, Snapshot, Task, recorded_warnings, result_digest
from rallyflow.study.set_aside import SetAside, write_index
from rallyflow.study.simulator import simulator_of
from rallyflow.study.study import Wildcards
from rallyflow.study.sweep import sweep, sweep_drafts
from rallyflow.study.systems import check_systems

LOCK = STATE / "lock"
FOUND = STATE / "found.json"
"""The file with the sheet rows refused in this run, and its simulator. A cluster's jobs read it, to batch alike."""
REFUSAL = str(STATE / "refused_rows")
"""The path of a file that is never made. Asking for it fails a run that has left rows out, while the others run."""
SWEPT = {"all": RESULTS} | {target: RESULTS / target for target in ("evaluation", "plausibility", "share")}
"""The workflow's targets that cover all rows, each with the folder from which it moves out obsolete results."""


class Observer:
    """A listener to a workflow run's progress. This one leaves the reporting to Snakemake."""

    def __init__(self) -> None:
        self.failed_rows: dict[str, str] = {}
        """Why each sheet row failed in Snakemake's earlier passes, by its sheet and line. Those rows are left out."""

    def say(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    def began(self, call: "Call") -> None:
        """Called when a run of the workflow has locked the study, and starts to plan."""

    def started(self, call: "Call") -> None:
        """Called when the first job of a workflow run is about to start."""

    def finished(self, outputs: list[str]) -> None:
        """Called by the logger plugin, from a thread of its own, when a job with these outputs has succeeded."""


observer: ContextVar[Observer | None] = ContextVar("observer", default=None)


class Call:
    """One invocation of the workflow: the study in the working directory, its plan, and how its jobs fared.

    Of Snakemake's `workflow` it reads what the command line has asked for, and changes nothing.
    """

    def __init__(self, workflow: Any, overrides: Mapping[str, Any], flags: Flags) -> None:
        # Planning makes millions of objects that all stay alive. Searching them for garbage would take a sixth of its
        # time, and half a second when Python ends.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        self._workflow, self.observer = workflow, observer.get() or Observer()
        with stop_on_bad_input():
            check_folder(Path())
            STATE.mkdir(parents=True, exist_ok=True)
            self.study = study = load_study(overrides, workflow.configfiles)
            is_main = workflow.is_main_process
            found = {} if is_main else read_json(FOUND)
            self._faults = self.observer.failed_rows | check_rows(study) if is_main else found["faults"]
            study.sheets.refuse_all(self._faults)
            self.simulator = simulator_of(study) if is_main else found["simulator"]
            check_systems(study)
            Path(STAMP).open("a").close()
        self.begin = cache(self._begin)
        self.plan = Plan(flags, is_main, self.begin)
        self.set_aside, self.lock = SetAside(), FileLock(LOCK.absolute(), thread_local=False)
        self.failed_rows: dict[str, str] = {}
        """Why each sheet row's jobs failed in this run, by the row's sheet and line."""
        self.failures: list[str] = []
        """An error message for each sheet row, and each result of the whole study, that failed in this run."""
        self.unfinished: set[PlannedJob] = set()
        self._makes_all = False

    @property
    def keep_going(self) -> bool:
        return bool(self._workflow.execution_settings and self._workflow.execution_settings.keep_going)

    @property
    def cores(self) -> int:
        return self._workflow.resource_settings.cores or 1

    @property
    def due(self) -> list[PlannedJob]:
        return [job for job in self.plan.jobs if job.is_due]

    @property
    def _runs_jobs(self) -> bool:
        """Whether this call runs jobs: not a dry run, a listing or a cluster's job. Ask once the rules are read."""
        return bool(self._workflow.is_main_process and self._workflow.executor_plugin and not self._workflow.dryrun)

    def target(self, name: str) -> Callable[[Wildcards], list[str]]:
        """A Snakemake input function for all files of a named target. It first moves out obsolete results."""

        def files(wildcards: Wildcards) -> list[str]:
            self.begin()
            wanted = list(outputs.files_of(self.study, outputs.outputs_of(self.study, name)))
            if name in SWEPT and self._runs_jobs and not self._workflow.touch:
                with stop_on_bad_input():
                    self._sweep(name, wanted)
            return [*wanted, *([REFUSAL] if self.study.sheets.refused else [])]

        return files

    def refuse(self, wildcards: Wildcards) -> None:
        """A Snakemake input function that ends the run with an error, for a result of a refused sheet row."""
        with stop_on_bad_input():
            stop_for(self.study.sheets.refused)

    def start(self) -> None:
        for message in self.study.warnings:
            print(f"Warning: {message}", file=sys.stderr)
        self.observer.started(self)

    def succeed(self) -> None:
        """After a successful run, clear what stopped jobs left. Under `--touch`, record results as up to date."""
        if self._workflow.touch:
            for task in (task for job in self.plan.in_order(self.due) for task in job.tasks):
                for result in filter(Path.exists, map(Path, task.outputs.values())):
                    Record(Snapshot().recipe(task), result_digest(result), recorded_warnings([result])).write(result)
        elif self._makes_all:
            sweep_drafts(self.plan.costly_files, self.set_aside)
        sys.stderr.writelines(f"{line}\n" for line in self.notes())

    def fail(self) -> None:
        """After a failed run, say why its jobs failed, and move out old results that could pass for new ones."""
        files, tasks = Snapshot(), list[tuple[str, Task, PlannedJob]]()
        for job in self.plan.in_order(self.due):
            if not (self.unfinished.isdisjoint(job.made_inputs.values()) and all(map(files.is_current, job.tasks))):
                self.unfinished.add(job)
            tasks += [(self._place(row), task, job) for row, task in zip(job.rows, job.tasks, strict=True)]
        failed = [(place, reason) for place, task, _ in tasks if (reason := failure_of(task))]
        self.failed_rows = {place: reason for place, reason in sorted(failed) if place}
        rows = (f"{place}: {reason}" for place, reason in self.failed_rows.items())
        self.failures = [*self.study.sheets.refused, *rows, *(reason for place, reason in failed if not place)]
        with suppress(OSError):  # The disk may be full.
            for place, task, job in tasks:
                if job in self.unfinished and (not place or place in self.failed_rows):
                    for path in task.outputs.values():
                        self.set_aside.take(Path(path))
        sys.stderr.writelines(f"{line}\n" for line in [*self.notes(), *map("Not done: {}".format, self.failures)])
        with stop_on_bad_input():
            check_space(Path())

    def notes(self, study: Path = Path()) -> list[str]:
        """Messages on the old results that were moved to `set_aside/`. `study` is the folder as the user named it."""
        results, folder = self.set_aside.results(), self.set_aside.folder
        if not results:
            return []
        notes = [f"Set aside {len(results)} old results in {study / folder}. Delete it when you like."]
        if edited := [result for result in results if not Snapshot().intact_record(result)]:
            notes.append(
                f"{len(edited)} of them, such as {edited[0].relative_to(folder)}, were edited or have no record. "
                "To correct a result, name a copy of it in the sheet."
            )
        return notes

    def _begin(self) -> None:
        """Prepare a run before its first job is planned: stop for bad rows, and wait for the study's lock.

        The system releases this kind of lock with its process, so a killed call leaves none.
        """
        with stop_on_bad_input():
            if self._workflow.is_main_process and not self.keep_going:
                stop_for(self.study.sheets.refused)
            if self._workflow.is_main_process:
                os.environ[FORCED] = json.dumps([] if self.observer.failed_rows else self._forced())
            if not self._runs_jobs:
                return
            if self._workflow.non_local_exec:
                check_ids_for_cluster(self.study)
            try:
                self.lock.acquire(blocking=False)
            except Timeout:
                self.observer.say("Another call is at work on this study. Waiting for it to end.")
                self.lock.acquire()
            self.set_aside = SetAside()
            os.environ[CALL] = f"{self.set_aside.folder.name} {os.getpid()}"
            LATEST_CALL.write_text(os.environ[CALL])
            FOUND.write_text(json.dumps({"faults": self._faults, "simulator": self.simulator}))
            shutil.rmtree(STARTED, ignore_errors=True)
            write_index(self.plan.costly_files)
        self.observer.began(self)

    def _forced(self) -> list[str]:
        asked = self._workflow.dag_settings
        named = [*asked.forcerun, *(asked.targets if asked.forcetargets else ())]
        return ["*"] if asked.forceall else list(map(os.path.normpath, named))

    def _place(self, row: Wildcards) -> str:
        """The sheet and line of the row that a task is for. Empty for a task of the whole study."""
        return self.study.sheets.places[self.study.row(row)] if row else ""

    def _sweep(self, target: str, wanted: list[str]) -> None:
        """Move a target's obsolete results to `set_aside/`. Those made only on request stay while up to date."""
        paths = filter(os.path.exists, outputs.files_of(self.study, outputs.on_request(self.study)))
        requested = (job for path in paths if (job := self.plan.maker(path)))
        jobs = self.plan.jobs_for([*wanted, *(job.outputs[0] for job in requested if not job.is_due)])
        needed = {path for job in jobs for path in job.outputs}
        spared = self.study.sheets.refused_folders | ({"demo", "spotter"} if self.study.sheets.refused else set())
        sweep(SWEPT[target], needed, spared, self.set_aside)
        self._makes_all |= target == "all" and not self.study.sheets.refused
        if self._makes_all and not any(job.is_due for job in jobs):  # Snakemake will call no handler.
            sweep_drafts(self.plan.costly_files, self.set_aside)
