"""One progress display for a whole call, with the time left."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from statistics import fmean
from typing import IO, Self

from tqdm import tqdm

from rallyflow.study.call import Call, Observer, SnakemakeJob
from rallyflow.study.footage import video_facts
from rallyflow.study.forking import CAN_FORK
from rallyflow.study.job import UNFINISHED, progress_of, workspace_of
from rallyflow.study.snakemake_hooks import declared_runtime

START_UP_S = 2.0
"""What any job takes, however small its input."""
FORKED_START_UP_S = 0.2
"""The same for a motion's, which `study.forking` starts."""
LONG_RUN_S = 300.0
"""A call that is expected to compute for longer says so before it starts."""
RUNTIME_MARGIN = 3.0
"""A rule asks a cluster for about this many times the time that it takes."""
REFRESH_S = 0.5
LINE_INTERVAL_S = 20.0
LINE_SHARE = 0.1
"""Where there is no terminal to redraw, a line is printed after that long and this much more of the work."""


class Display(Observer):
    """Weighs each job by its expected time, and takes the pace from how fast that work has gone so far."""

    def __init__(self, stream: IO[str]) -> None:
        self.call: Call | None = None
        """None until jobs are about to run, and so throughout a dry run."""
        self._stream = stream
        self._began = self._first_job = time.monotonic()
        self._expected_s: dict[SnakemakeJob, float] = {}
        self._names: dict[str, SnakemakeJob] = {}
        self._ended = threading.Event()
        self._drawing = threading.Thread(target=self._draw, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        if self._drawing.is_alive():
            self._drawing.join()

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._began

    def waiting(self, message: str) -> None:
        print(message, file=self._stream, flush=True)

    def started(self, call: Call) -> None:
        self.call, self._first_job = call, time.monotonic()
        self._names = {workspace_of(job).name: job for job in call.due}
        self._estimate(call.due)
        if (seconds := sum(self._weights(call).values())) > LONG_RUN_S:
            cores = next(iter(call.due)).dag.workflow.resource_settings.cores or 1
            print(_cost(seconds, min(cores, os.cpu_count() or 1)), file=self._stream, flush=True)
        if call.due:
            self._drawing.start()

    def finished(self, job: SnakemakeJob) -> None:
        self._estimate(waiting for waiting in job.dag.depending[job] if self.call and waiting in self.call.due)

    def _estimate(self, jobs: Iterable[SnakemakeJob]) -> None:
        """A job's size is known once the input that tells it has been made; a video's, from the start."""
        for job in jobs:
            if job not in self._expected_s:
                with suppress(OSError):
                    runtime = declared_runtime(job)
                    clip = job.wildcards.get("clip")
                    probe = video_facts(self.call.study.sheets.clips[clip]) if clip and self.call else None
                    minutes = runtime.variable_part(job.wildcards, job.input, probe) if runtime else 0
                    self._expected_s[job] = _start_up_s(job) + 60 * minutes / RUNTIME_MARGIN

    def _weights(self, call: Call) -> dict[SnakemakeJob, float]:
        """Each due job's expected seconds. One whose size is not yet known counts as its rule's others do."""
        known = self._expected_s.copy()
        by_rule: dict[object, list[float]] = {}
        for job, seconds in known.items():
            by_rule.setdefault(job.rule, []).append(seconds)
        usual = {rule: fmean(seconds) for rule, seconds in by_rule.items()}
        return {job: known.get(job) or usual.get(job.rule, 2 * START_UP_S) for job in call.due}

    def _state(self, call: Call) -> tuple[float, str]:
        """The share of the work that is done, and a line on the jobs and the time left."""
        weights, done = self._weights(call), call.done.copy()
        running = [self._names[path.name] for path in UNFINISHED.glob("*") if path.name in self._names]
        work = sum(weights[job] for job in done & call.due)
        work += sum(weights[job] * progress_of(job) for job in running if job not in done)
        share = work / sum(weights.values())
        left = (time.monotonic() - self._first_job) * (1 - share) / share if share else None
        line = f"{len(done)} of {len(call.due)} jobs" + (f", about {duration(left)} left" if left else "")
        return share, line

    def _draw(self) -> None:
        call = self.call
        assert call is not None
        if self._stream.isatty():
            layout = "{percentage:3.0f}% |{bar:30}| {desc}"
            with tqdm(total=1.0, file=self._stream, bar_format=layout, leave=False, dynamic_ncols=True) as bar:
                while not self._ended.wait(REFRESH_S):
                    bar.n, line = self._state(call)
                    bar.set_description_str(line)
            return
        print(f"Running {len(call.due)} job{'s' * (len(call.due) > 1)}.", file=self._stream, flush=True)
        shown = 0.0
        while not self._ended.wait(LINE_INTERVAL_S):
            share, line = self._state(call)
            if share >= shown + LINE_SHARE:
                print(f"{share:.0%}: {line}", file=self._stream, flush=True)
                shown = share


def _cost(seconds: float, cores: int) -> str:
    shared = f", or {duration(seconds / cores)} on {cores}" if cores > 1 else ""
    return f"This needs about {duration(seconds)} on one core{shared}. If stopped, it goes on where it was."


def _start_up_s(job: SnakemakeJob) -> float:
    return FORKED_START_UP_S if CAN_FORK and job.wildcards.get("motion") else START_UP_S


def duration(seconds: float) -> str:
    """Such as 40 s, 12 min or 2 h 05 min."""
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"
