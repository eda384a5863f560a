"""The decoders of ball tracks: their F1, the calibration of their confidence, and their cost."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.cells import each_of, range_of
from benchmarks.events import clips
from benchmarks.events.clips import LabelledClip, with_gaps
from benchmarks.events.scoring import PROTOCOL, Pairs, pooled_counts, pooled_f1
from benchmarks.registry import PAGE, Folders, Rows, table
from benchmarks.timing import timed
from rallyflow.evaluation.matching import match_events
from rallyflow.events.event import Events
from rallyflow.events.systems.rallyarb import RallyArb
from rallyflow.events.systems.rallyarb import decoder as published
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus import decoder as plus
from rallyflow.players.poses import PlayerPoses

EARLY_GAMES, LATE_GAMES = (1, 2, 3, 4), (5, 6, 7, 9)
"""TrackNet's games on which the network was trained, and those on which nothing was chosen."""
GAP_SEEDS = range(5)
CONFIDENCE_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1.001)
"""The edges of the bins of confidence over which the calibration error is summed."""


@table(cpu_minutes=3)
def decoders(folders: Folders) -> Rows:
    """F1 of rallyarb_plus and rallyarb on every labelled track and video."""
    data = folders.data
    development, late = clips.development(data), clips.tracknet(data, LATE_GAMES)
    sets = {
        "`tennis_demo3`, with poses": development[:1],
        "the benchmark's development tracks": development,
        "the same, each with five sets of gaps": _each_with_gaps(development),
        "TrackNet's tracks, each contact marked once": clips.tracknet(data, EARLY_GAMES) + late,
        "its games 5-9": late,
        "Roland Garros, whose labels are incomplete": clips.roland_garros(data),
        "game 9, from the video": clips.game_9_videos(data),
        "court-level videos, model-labelled": clips.court_level(data),
        "the same, with the far hits hidden": clips.court_level(data, hides_far_hits=True),
    }
    yield "data", "clips", "`rallyarb_plus`", "`rallyarb`"
    for name, some in sets.items():
        yield name, len(some), *(pooled_f1(_decoded(decode, some)) for decode in (_rallyarb_plus, _rallyarb))


@table(cpu_minutes=2)
def details(folders: Folders) -> Rows:
    """Calibration, timing and cost of rallyarb_plus. Draws docs/reliability.png."""
    data = folders.data
    yield "`rallyarb_plus`", ""
    videos = clips.court_level(data) + clips.game_9_videos(data)
    sets = {
        "development, with gaps": _each_with_gaps(clips.development(data)),
        "games 5-9, with gaps": [with_gaps(clip, seed) for seed, clip in enumerate(clips.tracknet(data, LATE_GAMES))],
        "videos, with gaps": [replace(c, track=with_gaps(c, seed).track) for c in videos for seed in GAP_SEEDS],
    }
    yield "expected calibration error of `confidence`", range_of(_draw_reliability(sets), ".3f")
    hidden, offsets = clips.court_level(data, hides_far_hits=True), []
    for unread in (("poses", "cameras", "onsets"), ("poses", "onsets"), ("poses",)):
        bare = [replace(clip, **dict.fromkeys(unread)) for clip in hidden]
        offsets.append(1000 * pooled_counts(_decoded(_rallyarb_plus, bare))["H"].offset_s)
    yield (
        "hits' offset with far hits hidden, ms: the ball alone / with the court / and the sound",
        each_of(offsets, ".0f"),
    )
    yield "CPU-s for an hour of track", f"{timed(_rallyarb_plus, _for_an_hour(clips.development(data)[0]))[1]:.0f}"


def _rallyarb(clip: LabelledClip) -> Events:
    return published.decode(clip.track, clip.poses, RallyArb())


def _rallyarb_plus(clip: LabelledClip, **settings: Any) -> Events:
    return plus.decode(clip.track, clip.poses, RallyArbPlus(**settings), onsets=clip.onsets, cameras=clip.cameras)


def _decoded(decode: Callable[[LabelledClip], Events], some: Sequence[LabelledClip]) -> Pairs:
    return [(clip.annotated, decode(clip)) for clip in some]


def _each_with_gaps(some: Sequence[LabelledClip]) -> list[LabelledClip]:
    return [with_gaps(clip, seed) for clip in some for seed in GAP_SEEDS]


def _for_an_hour(clip: LabelledClip) -> LabelledClip:
    """A clip's track and poses, repeated to last an hour."""
    frames = np.arange(round(3600 * clip.track.fps))
    rows = frames % len(clip.track)
    track = replace(
        clip.track, time=frames / clip.track.fps, xy=clip.track.xy[rows], detected=clip.track.detected[rows]
    )
    return LabelledClip(track, (), PlayerPoses(clip.poses.keypoints[rows], clip.poses.boxes[rows]))


def _draw_reliability(sets: dict[str, list[LabelledClip]]) -> list[float]:
    """Draw the page's reliability diagram, and give each set's expected calibration error."""
    figure = Figure(figsize=(4.8, 4.4), layout="constrained")
    axes = figure.add_subplot(xlabel="confidence", ylabel="share that is right", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.axline((0, 0), slope=1, color="0.7", linewidth=1)
    errors = [_draw_curve(axes, name, some) for name, some in sets.items()]
    axes.legend()
    figure.savefig(PAGE.with_name("reliability.png"), dpi=100, metadata={"Software": None})
    return errors


def _draw_curve(axes: Axes, name: str, some: Sequence[LabelledClip]) -> float:
    """Draw the share of events that are right against their confidence, and give the expected calibration error."""
    confidence, is_right = np.array([outcome for clip in some for outcome in _outcomes(clip)]).T
    bins = np.digitize(confidence, CONFIDENCE_EDGES[1:])
    counts, stated, right = (np.bincount(bins, weights) for weights in (None, confidence, is_right))
    axes.plot(*(each[counts > 0] / counts[counts > 0] for each in (stated, right)), "o-", label=name)
    return np.abs(stated - right).sum() / counts.sum()


def _outcomes(clip: LabelledClip) -> list[tuple[float, bool]]:
    """Each event's confidence and whether it is right, down to the lowest bin."""
    events = _rallyarb_plus(clip, min_confidence=CONFIDENCE_EDGES[0]).events
    matches = match_events(clip.annotated, events, clip.track.fps, PROTOCOL.tolerance_s).matches
    scored = [match for match in matches if match.predicted and match.verdict(PROTOCOL.ignore_tags) != "ignored"]
    return [(match.predicted.confidence, match.verdict(()) == "correct") for match in scored]
