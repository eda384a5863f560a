"""The progress display of `rallyflow run`: one bar for all jobs, with the time left."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import fmean
from types import FrameType
from typing import IO, Self

from tqdm import tqdm

from rallyflow.study.call import Call, Observer
from rallyflow.study.footage import share_of_play, video_facts
from rallyflow.study.job import read_progress
from rallyflow.study.plan import STAMP, PlannedJob
from rallyflow.study.resources import Kiloframes

START_UP_S = 2.0
"""Seconds that any workflow job is expected to take, however small its input."""
LONG_RUN_S = 300.0
"""The expected seconds of computing above which a run of the workflow says how long it needs before it starts."""
RUNTIME_MARGIN = 3.0
"""The ratio of the run time that a rule asks of a cluster to the time that it really takes."""
REFRESH_S = 0.5
LINE_INTERVAL_S = 20.0
"""The least seconds between two printed lines of progress, where there is no terminal to redraw."""
LINE_SHARE = 0.1
"""The least share of a run's work between two printed lines of progress, where there is no terminal to redraw."""


class Display(Observer):
    """The progress display of a workflow run. It weighs each job by its expected time, and learns the pace."""

    def __init__(self, stream: IO[str] | None) -> None:
        """Set up the progress display. With no `stream` it draws nothing, and leaves that to Snakemake's output."""
        super().__init__()
        self.calls: list[Call] = []
        """The calls of the workflow so far that may run jobs, which a dry run does not."""
        self.done: list[str] = []
        """The path of the first output of each workflow job that has succeeded."""
        self.is_stopped = False
        """Whether the user or the system has asked the run to end. The tasks that this ends have not failed."""
        self._stream = stream
        self._expected_s: dict[PlannedJob, float] = {}
        self._ended = threading.Event()
        self._drawing: threading.Thread | None = None

    def __enter__(self) -> Self:
        self._ended.clear()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        if self._drawing:
            self._drawing.join()

    def say(self, message: str) -> None:
        print(message, file=self._stream or sys.stderr, flush=True)

    def watch(self, number: int) -> None:
        """Install a handler that marks the run as stopped on this signal, and then calls the previous handler."""
        if not callable(handler := signal.getsignal(number)):
            return

        def note(number: int, frame: FrameType | None) -> None:
            self.is_stopped = True
            handler(number, frame)

        signal.signal(number, note)

    def began(self, call: Call) -> None:
        self.calls.append(call)

    def started(self, call: Call) -> None:
        self.watch(signal.SIGTERM)  # Snakemake has just set its own handler, which lets the running jobs finish.
        if (seconds := sum(self._weights(call).values())) > LONG_RUN_S:
            self.say(_cost(seconds, min(call.cores, os.cpu_count() or 1)))
        if call.due and self._stream:
            self._drawing = threading.Thread(target=self._draw, args=(call,), daemon=True)
            self._drawing.start()

    def finished(self, outputs: list[str]) -> None:
        self.done += [path for path in outputs[:1] if not path.startswith(STAMP)]

    def _weights(self, call: Call) -> dict[PlannedJob, float]:
        """The expected seconds of each job that must run. One of unknown size counts as its rule's others do."""
        by_stage: dict[str, list[float]] = {}
        for job in (due := call.due):
            with suppress(OSError):
                self._expected_s[job] = self._expected_s.get(job) or _expected_s(call, job)
                by_stage.setdefault(job.stage.name, []).append(self._expected_s[job])
        usual = {stage: fmean(seconds) for stage, seconds in by_stage.items()}
        return {job: self._expected_s.get(job) or usual.get(job.stage.name, 2 * START_UP_S) for job in due}

    def _states(self, call: Call, interval_s: float) -> Iterator[tuple[float, str]]:
        """Yield a run's progress until it ends: the share of the work that is done, and a line with the time left."""
        began = weighed = time.monotonic()
        weights, earlier = self._weights(call), len(self.done)
        while not self._ended.wait(interval_s):
            if time.monotonic() - weighed > LINE_INTERVAL_S:
                weights, weighed = self._weights(call), time.monotonic()
            done, running = set(self.done[earlier:]), read_progress()
            shares = {job: 1.0 if job.outputs[0] in done else running.get(job.tasks[0].id, 0.0) for job in weights}
            share = sum(weights[job] * shares[job] for job in weights) / sum(weights.values())
            left = f", about {duration((time.monotonic() - began) * (1 - share) / share)} left" if 0 < share < 1 else ""
            yield share, f"{sum(job.outputs[0] in done for job in weights)} of {len(weights)} jobs{left}"

    def _draw(self, call: Call) -> None:
        if self._stream and self._stream.isatty():
            layout = "{percentage:3.0f}% |{bar:30}| {desc}"
            with tqdm(total=1.0, file=self._stream, bar_format=layout, leave=False, dynamic_ncols=True) as bar:
                for bar.n, line in self._states(call, REFRESH_S):
                    bar.set_description_str(line)
            return
        self.say(f"Running {len(call.due)} job{'s' * (len(call.due) > 1)}.")
        shown = 0.0
        for share, line in self._states(call, LINE_INTERVAL_S):
            if share >= shown + LINE_SHARE:
                self.say(f"{share:.0%}: {line}")
                shown = share


def _expected_s(call: Call, job: PlannedJob) -> float:
    """A workflow job's expected seconds on one core. OSError while the size of its input is not yet known."""
    runtime, clip = job.stage.runtime, job.rows[0].get("clip")
    if not (runtime and runtime.per_unit):
        return START_UP_S
    facts = video_facts(call.study.sheets.clips[clip]) if clip else None
    if facts and isinstance(runtime.size, Kiloframes):
        play = share_of_play(str(clip), facts["frames"] / facts["fps"])
        per_unit = runtime.per_unit * (play + (1 - play) * runtime.in_dead_time)
        runtime = replace(runtime, per_unit=per_unit, size=partial(runtime.size.of, probe=facts))
    return START_UP_S + 60 * sum(map(runtime.variable_part, job.tasks)) / RUNTIME_MARGIN


def _cost(seconds: float, cores: int) -> str:
    shared = f", or {duration(seconds / cores)} on {cores}" if cores > 1 else ""
    return f"This needs about {duration(seconds)} on one core{shared}. If stopped, it goes on where it was."


def duration(seconds: float) -> str:
    """A duration as text, such as 40 s, 12 min or 2 h 05 min."""
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02} min" if hours else f"{minutes} min"
