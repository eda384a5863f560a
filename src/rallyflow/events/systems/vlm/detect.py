"""Ask about each window once, and join the answers."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tqdm import tqdm

from rallyflow.errors import InputError
from rallyflow.events.event import LABEL_NAMES, Event, Events, Label
from rallyflow.events.systems.vlm import Vlm
from rallyflow.events.systems.vlm.protocol import BadAnswer, question, read_answer
from rallyflow.events.systems.vlm.server import Server
from rallyflow.events.systems.vlm.windows import Picture, Window, expected_windows, read_windows
from rallyflow.files import read_text
from rallyflow.video.reader import Video

MERGE_PICTURES = 3
"""Answers of one kind this close to each other are one event, seen from two windows."""
MOST_BAD_ANSWERS = 3
"""After these, no more is spent on the clip."""


def detect(video: Video, settings: Vlm, cache: Path) -> Events:
    """`cache` keeps every good answer under the hash of its question, so that none is paid for twice."""
    check_length(video, settings)
    asked = [_answer_file(window, settings, cache).exists() for window in read_windows(video, settings)]
    print(
        f"{video.path.name}: {asked.count(False)} requests to send to {settings.endpoint}; "
        f"{sum(asked)} of {len(asked)} windows are answered already.",
        file=sys.stderr,
        flush=True,
    )
    server, sightings, faults = Server(settings), [], []
    for window in tqdm(read_windows(video, settings), "Asking", len(asked), unit="window", mininterval=5, delay=5):
        try:
            sightings += _answer(window, settings, cache, server)
        except BadAnswer as fault:
            faults.append(f"The answer for {window[0].time:.1f} s to {window[-1].time:.1f} s {fault}.")
        if len(faults) == MOST_BAD_ANSWERS:
            break
    if faults:
        raise InputError(
            f"{video.path}: has no events from {settings.model}, as some are unknown. {' '.join(faults)} "
            "Run again to ask only about the unanswered windows, or change vlm.model or vlm.window_frames."
        )
    return Events(video.fps, merge(sightings))


def check_length(video: Video, settings: Vlm) -> None:
    if (count := expected_windows(video, settings)) > settings.max_requests:
        raise InputError(
            f"{video.path}: needs about {count} requests, and vlm.max_requests is {settings.max_requests}. "
            "Nothing was sent. Raise it, or set start and end in clips.tsv."
        )


def merge(sightings: Iterable[tuple[Picture, Label]]) -> tuple[Event, ...]:
    """Each run of close answers gives one event, at the middle one's picture."""
    runs: dict[Label, list[list[Picture]]] = {label: [] for label in LABEL_NAMES}
    for picture, label in sorted(sightings, key=lambda sighting: sighting[0].number):
        if not runs[label] or picture.number - runs[label][-1][0].number > MERGE_PICTURES:
            runs[label].append([])
        runs[label][-1].append(picture)
    middles = ((run[(len(run) - 1) // 2], label) for label in runs for run in runs[label])
    return tuple(sorted((Event(at.frame, at.time, label) for at, label in middles), key=lambda event: event.frame))


def _answer(window: Window, settings: Vlm, cache: Path, server: Server) -> list[tuple[Picture, Label]]:
    path = _answer_file(window, settings, cache)
    if path.exists():
        return read_answer(read_text(path), window)
    text = server.ask(question(window, str(settings.model)))
    sightings = read_answer(text, window)
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:  # A killed run leaves no half answer.
        (draft := Path(scratch) / path.name).write_text(text, encoding="utf-8")
        draft.replace(path)
    return sightings


def _answer_file(window: Window, settings: Vlm, cache: Path) -> Path:
    asked = json.dumps([settings.endpoint, question(window, str(settings.model))])
    return cache / f"{hashlib.sha256(asked.encode()).hexdigest()[:32]}.txt"
