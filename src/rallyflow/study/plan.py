"""Tell Snakemake which jobs are out of date by their records, where it would go by dates and by its own metadata.

A copy, a failure or a kill can falsify both of those. So each rule declares its files and params through a `Stage`:

- Every job has one more input, the stamp. The rule `plan` makes it anew in each call that has work to do, and the
  jobs that are due follow it. The others take it as it is, by `before_update()`.
- A result that is newer than what was made from it, as after a copy, is `ancient()` to a job that is not due.
- Outputs are flagged `update()`, so that the job decides what becomes of the old ones.
- One result of a batch stands for all that a job reads of it. Snakemake notes every input beside every output.
- The user's own files are in the job's tasks alone. Snakemake would rerun it whenever their paths change.
"""

import os
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from rallyflow.study.fingerprint import Fingerprints
from rallyflow.study.job import is_forced
from rallyflow.study.outputs import WILDCARDS, Output, path_pattern
from rallyflow.study.packaged import SCRIPTS
from rallyflow.study.provenance import DOWNLOADS, STATE, Snapshot, Task, short_hash
from rallyflow.study.resources import Scaled
from rallyflow.study.study import Wildcards

STAMP = str(STATE / "stamp")
PLANNED = STATE / "planned"
"""The file from which the stamp, the input that makes out-of-date jobs rerun, is made. Each plan rewrites it."""
STAMP_AGE_S = 2
"""Seconds by which the rerun stamp is dated before the file that it is made from. Some file systems are no finer."""


@dataclass(frozen=True)
class Flags:
    """Snakemake's functions that flag a file, such as `ancient`, which only a Snakefile is given."""

    ancient: Callable[..., str]
    before_update: Callable[..., str]
    update: Callable[..., str]
    report: Callable[..., str]
    unpack: Callable[..., Any]


@dataclass(eq=False)
class Stage:
    """What one Snakemake rule reads and makes. Each method takes a directive's entries, and returns them for it."""

    plan: "Plan"
    name: str
    script: str
    is_costly: bool = False
    batch: Sequence[Wildcards] = ()
    """The sheet rows of a rule that has no wildcards, as its one job works through all of them."""
    rule: str = ""
    """The Snakemake rule's name, where a stage has a rule for each batch of rows."""
    runtime: Scaled | None = None
    _unpacked: Sequence[Callable[[Wildcards], Mapping[str, Any]]] = ()
    _inputs: Mapping[str, Any] = field(default_factory=dict)
    _outputs: Mapping[str, str] = field(default_factory=dict)
    _params: Mapping[str, Any] = field(default_factory=dict)
    _constraints: Mapping[str, str] = field(default_factory=dict)
    _jobs: dict[object, "PlannedJob"] = field(default_factory=dict)

    def inputs(self, *unpacked: Callable[[Wildcards], Mapping[str, Any]], **named: Any) -> Any:
        """Declare a rule's inputs. Each is a path with wildcards, a list of paths, or a function that gives either."""
        self._unpacked, self._inputs = unpacked, named
        return self.plan.flags.unpack(lambda wildcards: self.plan.request(self.job(wildcards)))

    def outputs(self, **paths: Output) -> dict[str, Any]:
        self._outputs = paths
        if self.batch:
            return {name: [self._flagged(path, row) for row in self.batch] for name, path in paths.items()}
        return {name: self._flagged(path, {}) for name, path in paths.items()}

    def only(self, **constraints: str) -> Mapping[str, str]:
        """Declare a rule's wildcard constraints, for one of several rules that make the same file."""
        self._constraints = constraints
        return constraints

    def resources(self, mem_mb: Scaled, runtime: Scaled) -> dict[str, Callable[..., int]]:
        """Declare a rule's memory and run time.

        A batch needs the memory of its largest task, and the time of them all.
        """
        self.runtime = runtime
        return {
            "mem_mb": lambda wildcards, input, attempt: self._amount(mem_mb, max, wildcards, attempt),
            "runtime": lambda wildcards, input, attempt: self._amount(runtime, sum, wildcards, attempt),
        }

    def params(self, modules: Sequence[str] = (), **values: Any) -> dict[str, Any]:
        """Declare a rule's params, as values or functions of the wildcards.

        `modules` are imported by name in its script.
        """
        self._params = values | {"code": lambda _: self.plan.fingerprints.of(SCRIPTS / f"{self.script}.py", *modules)}
        # Snakemake compares the first with its own metadata, for --list-changes, and not one that takes `output`.
        return {
            "digest": lambda wildcards: short_hash(repr([task.params for task in self.job(wildcards).tasks]).encode()),
            "tasks": lambda wildcards, output: self.job(wildcards).tasks,
        }

    @property
    def log(self) -> str:
        return f"{self._log_stem}.log"

    @property
    def benchmark(self) -> str:
        return f"{self._log_stem}.tsv"

    def job(self, wildcards: Mapping[str, str]) -> "PlannedJob":
        row = tuple((name, wildcards[name]) for name in self._wildcards)
        return self._jobs.setdefault(row, PlannedJob(self, self.batch or [Wildcards(row)]))

    def task(self, row: Wildcards) -> Task:
        named = dict(self._inputs)
        for function in self._unpacked:
            named |= function(row)
        return Task(
            " ".join([self.name, *row.values()]),
            {name: _files(value, row) for name, value in named.items()},
            {name: path.format_map(row) for name, path in self._outputs.items()},
            {name: value(row) if callable(value) else value for name, value in self._params.items()},
            self.is_costly,
        )

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        """The regular expressions of the output paths that the rule can make."""
        return [path_pattern(path, self._constraints) for path in self._outputs.values() if not self.batch]

    @cached_property
    def _wildcards(self) -> list[str]:
        return [name for name in WILDCARDS if f"{{{name}}}" in next(iter(self._outputs.values())) and not self.batch]

    @property
    def _log_stem(self) -> str:
        return "/".join(["logs", self.rule or self.name, *(f"{{{name}}}" for name in self._wildcards)])

    def _amount(self, need: Scaled, combine: Callable[..., float], wildcards: Wildcards, attempt: int) -> int:
        """A job's amount of a resource. Snakemake asks again later only for a missing file that it has as an input."""
        try:
            return need.of(self.job(wildcards).tasks, combine, attempt)
        except FileNotFoundError as error:
            raise FileNotFoundError(error.errno, error.strerror, STAMP) from error

    def _flagged(self, output: Output, row: Mapping[str, str]) -> str:
        path = self.plan.flags.update(output.format_map(row) if row else str(output))
        if not output.category:
            return path
        return self.plan.flags.report(path, category=output.category, labels={"file": path.removeprefix("results/")})


@dataclass(eq=False)
class PlannedJob:
    stage: Stage
    rows: Sequence[Wildcards]

    @cached_property
    def tasks(self) -> list[Task]:
        return [self.stage.task(row) for row in self.rows]

    @cached_property
    def outputs(self) -> list[str]:
        return [path for task in self.tasks for path in task.outputs.values()]

    @cached_property
    def made_inputs(self) -> dict[str, "PlannedJob"]:
        """A job's inputs that the workflow itself makes, each with the job that makes it."""
        files = (file for task in self.tasks for files in task.inputs.values() for file in files)
        return {file: job for file in files if (job := self.stage.plan.maker(file))}

    @cached_property
    def is_due(self) -> bool:
        """Whether a job must run: a result of it is out of date, or may be once the jobs before it have run."""
        if self.outputs[0].startswith(DOWNLOADS) and not Path(self.outputs[0]).exists():
            return False  # Snakemake fetches it if a job that runs needs it.
        if is_forced(self.stage.rule or self.stage.name, self.outputs) or any(
            job.is_due for job in self.made_inputs.values()
        ):
            return True
        return not all(map(self.stage.plan.files.is_current, self.tasks))


class Plan:
    """The plan of a workflow run: its rules' inputs and outputs, and which of the requested jobs must run."""

    def __init__(self, flags: Flags, judges: bool, begin: Callable[[], None]) -> None:
        self.flags, self.fingerprints, self.files = flags, Fingerprints(), Snapshot()
        self.stages: list[Stage] = []
        self.jobs: dict[PlannedJob, None] = {}
        """The jobs that the targets need, in order, also those that are up to date."""
        self._judges = judges
        """Whether this plan decides what is out of date. A cluster's job does not: it runs what it was told to."""
        self._begin = begin
        self.maker, self._renew = cache(self._maker), cache(_renew_stamp)

    def stage(self, name: str, script: str = "", *, is_costly: bool = False) -> Stage:
        """Create the `Stage` of a rule with wildcards or with one job. Its script has its name, unless stated."""
        self.stages.append(Stage(self, name, script or name, is_costly))
        return self.stages[-1]

    def batches(
        self, name: str, batches: Mapping[str, Sequence[Wildcards]], is_costly: bool = False, script: str = ""
    ) -> Iterator[Stage]:
        """A `Stage` for each batch of sheet rows, for a loop of rules. Of several, each is named after its batch."""
        for key, batch in batches.items():
            rule = f"{name}_{key}" if len(batches) > 1 else name
            self.stages.append(Stage(self, name, script or name, is_costly, batch, rule))
            yield self.stages[-1]

    def request(self, job: PlannedJob) -> dict[str, Any]:
        """A job's inputs, flagged so that Snakemake runs it if it is out of date, and not for its files' dates."""
        self._begin()
        self.jobs[job] = None
        named = {maker if maker.stage.batch else file: file for file, maker in job.made_inputs.items()}
        dates = {file: _date(file) for file in named.values()}
        if self._judges and job.is_due:
            self._renew()
        if not self._judges or job.is_due:
            return {"stamp": STAMP, "results": list(dates)}
        own = [*job.outputs, job.stage.benchmark.format_map(job.rows[0])]
        made = min(filter(None, map(_date, own)), default=0.0)
        results = [self.flags.ancient(file) if date > made else file for file, date in dates.items()]
        return {"stamp": self.flags.before_update(self.flags.ancient(STAMP)), "results": results}

    def jobs_for(self, files: Iterable[str]) -> set[PlannedJob]:
        """The workflow's jobs that make these results, and all the jobs that those depend on."""
        jobs: set[PlannedJob] = set()
        pending = {job for file in files if (job := self.maker(file))}
        while pending:
            jobs |= pending
            pending = {before for job in pending for before in job.made_inputs.values()} - jobs
        return jobs

    def in_order(self, jobs: Collection[PlannedJob]) -> list[PlannedJob]:
        """These jobs in the order of their dependencies, each after those that it waits for."""
        graph, chosen = {job: job.made_inputs.values() for job in jobs}, set(jobs)
        return [job for job in TopologicalSorter(graph).static_order() if job in chosen]

    @property
    def costly_files(self) -> set[str]:
        """The file names of the results that are slow to make, and so are looked for among old ones first."""
        return {Path(path).name for stage in self.stages if stage.is_costly for path in stage._outputs.values()}

    def _maker(self, file: str) -> PlannedJob | None:
        """The workflow's job that makes a file. None for a user's input file."""
        if job := self._batched.get(file):
            return job
        matches = ((stage, pattern.fullmatch(file)) for stage, pattern in self._patterns)
        return next((stage.job(match.groupdict()) for stage, match in matches if match), None)

    @cached_property
    def _patterns(self) -> list[tuple[Stage, re.Pattern[str]]]:
        return [(stage, pattern) for stage in self.stages for pattern in stage.patterns]

    @cached_property
    def _batched(self) -> dict[str, PlannedJob]:
        return {path: stage.job({}) for stage in self.stages if stage.batch for path in stage.job({}).outputs}


@cache
def undated(script: str) -> str:
    """A copy of one of the workflow's scripts with an old date, for a rule's `script`.

    Snakemake reruns whatever is older than its script: all results after a new install. The fingerprint decides.
    """
    content = (SCRIPTS / script).read_bytes()
    copy = (STATE / "scripts" / short_hash(content) / script).absolute()
    if not copy.is_file() or copy.stat().st_mtime > 0:  # A copy of the study may have given it a new date.
        _write_dated(copy, content, -1)
    return str(copy)


def _renew_stamp() -> None:
    """Rewrite the stamp file that out-of-date jobs depend on, so that Snakemake runs them and the rule `plan`."""
    content = str(time.time_ns()).encode()
    PLANNED.write_bytes(content)  # Its date is by the file system's clock, as the results' are.
    _write_dated(Path(STAMP), content, PLANNED.stat().st_mtime - STAMP_AGE_S)


def _write_dated(path: Path, content: bytes, date: float) -> None:
    """Replace a file atomically, with a given date. Only an owner may set one, so the old file cannot be reused."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    os.utime(draft, (date, date))
    draft.replace(path)


def _files(value: Any, row: Wildcards) -> list[str]:
    files = value(row) if callable(value) else value
    return [str(files).format_map(row)] if isinstance(files, str) else list(map(str, files))


def _date(file: str) -> float:
    """When a result was last changed, in seconds since 1970, or 0 if it is not there.

    A date in the future is set to now, as Snakemake fails any job that has such an input.
    """
    with suppress(OSError):
        if Path(file).stat().st_mtime > time.time():
            os.utime(file)
        return Path(file).stat().st_mtime
    return 0.0
