"""Ask the vision-language model about each window of a video once, and join its answers."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from rallyflow.errors import InputError
from rallyflow.events.event import LABEL_NAMES, Event, Events, Label
from rallyflow.events.systems.vlm import Vlm
from rallyflow.events.systems.vlm.protocol import BadAnswer, Detection, question, read_answer
from rallyflow.events.systems.vlm.server import Server
from rallyflow.events.systems.vlm.windows import Picture, Window, expected_windows, read_windows
from rallyflow.files import read_text
from rallyflow.progress import progress
from rallyflow.video.reader import Video

MERGE_PICTURES = 3
"""Pictures within which two of the vision-language model's events of one kind are one, seen from two windows."""
MAX_BAD_ANSWERS = 3
"""The number of the vision-language model's bad answers after which no more requests are spent on a clip."""


def detect(video: Video, settings: Vlm, cache: Path) -> Events:
    """The bounces and hits that a vision-language model sees in a video. `cache` keeps each good answer."""
    check_length(video, settings)
    is_cached = [_cached(window, settings, cache) is not None for window in read_windows(video, settings)]
    print(
        f"{video.path.name}: {is_cached.count(False)} requests to send to {settings.endpoint}; "
        f"{sum(is_cached)} of {len(is_cached)} windows are answered already.",
        file=sys.stderr,
        flush=True,
    )
    server = Server(settings)
    detections = []
    faults = []
    for window in progress(read_windows(video, settings), "Asking", len(is_cached), "window"):
        try:
            detections += _answer(window, settings, cache, server)
        except BadAnswer as fault:
            faults.append(f"The answer for {window[0].time:.1f} s to {window[-1].time:.1f} s {fault}.")
        if len(faults) == MAX_BAD_ANSWERS:
            break
    if faults:
        raise InputError(
            f"{video.path}: has no events from {settings.model}, as some are unknown. {' '.join(faults)} "
            "Run again to ask only about the unanswered windows, or change vlm.model or vlm.window_frames."
        )
    return Events(video.fps, merge(detections))


def check_length(video: Video, settings: Vlm) -> None:
    """Refuse a clip that needs more requests to the vision-language model than the user allows."""
    if (count := expected_windows(video, settings)) > settings.max_requests:
        raise InputError(
            f"{video.path}: needs about {count} requests, and vlm.max_requests is {settings.max_requests}. "
            "Nothing was sent. Raise it, or set start and end in clips.tsv."
        )


def merge(detections: Iterable[Detection]) -> tuple[Event, ...]:
    """Merge the events that overlapping windows report: each run of close ones gives one, at its middle."""
    runs: dict[Label, list[list[Picture]]] = {label: [] for label in LABEL_NAMES}
    for picture, label in sorted(detections, key=lambda detection: detection[0].number):
        if not runs[label] or picture.number - runs[label][-1][0].number > MERGE_PICTURES:
            runs[label].append([])
        runs[label][-1].append(picture)
    events = []
    for label, label_runs in runs.items():
        for run in label_runs:
            middle = run[(len(run) - 1) // 2]
            events.append(Event(middle.frame, middle.time, label))
    return tuple(sorted(events, key=lambda event: event.frame))


def _cached(window: Window, settings: Vlm, cache: Path) -> list[Detection] | None:
    """The events in the model's cached answer for a window of frames; None if there is none, or a bad one."""
    path = answer_path(window, settings, cache)
    try:
        return read_answer(read_text(path), window) if path.exists() else None
    except BadAnswer:
        return None


def _answer(window: Window, settings: Vlm, cache: Path, server: Server) -> list[Detection]:
    if (detections := _cached(window, settings, cache)) is not None:
        return detections
    path = answer_path(window, settings, cache)
    text = server.ask(question(window, settings))
    detections = read_answer(text, window)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:  # A killed run leaves no half answer.
        (draft := Path(scratch) / path.name).write_text(text, encoding="utf-8")
        draft.replace(path)
    return detections


def answer_path(window: Window, settings: Vlm, cache: Path) -> Path:
    """The cache file of the model's answer for a window of frames, named by a hash of the endpoint and request."""
    request = json.dumps([settings.endpoint, question(window, settings)])
    return cache / f"{hashlib.sha256(request.encode()).hexdigest()[:32]}.txt"
