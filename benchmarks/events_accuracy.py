"""Both decoders on every labelled track and video, and what each part of rallyarb_plus is worth. Prints Markdown."""

import argparse
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from events_data import (
    DEVELOPMENT,
    Clip,
    court_level,
    fixture,
    game_videos,
    marked_once,
    roland_garros,
    tracknet,
    with_far_hits_hidden,
    with_gaps,
    with_sound,
)
from matplotlib.figure import Figure

from rallyflow import api
from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import match_events
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.event import LABEL_NAMES, Events
from rallyflow.events.systems.rallyarb import RallyArb
from rallyflow.events.systems.rallyarb import decoder as published
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus import decoder as plus
from rallyflow.events.systems.rallyarb_plus.sequence import arbitrate
from rallyflow.video.timeline import with_margins

GAP_SEEDS = range(5)
RULES = MatchSettings()
SPANS, SPAN_S = 200, 4.0
CONFIDENCE_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1.001)
System = Callable[[Clip], Events]


def rallyarb(clip: Clip) -> Events:
    return published.decode(clip.track, clip.poses, RallyArb())


def rallyarb_plus(clip: Clip, **settings: Any) -> Events:
    return plus.decode(clip.track, clip.poses, RallyArbPlus(**settings), onsets=clip.onsets, cameras=clip.cameras)


STAND_INS: dict[str, Callable[..., Any]] = {
    "is_observation": lambda track: track.detected,
    "refine": lambda ball, filmed, probabilities, threads: (ball, probabilities),
    "arbitrate": lambda candidates, threshold: [pair for each in candidates for pair in arbitrate([each], threshold)],
    "fit_parabolas": lambda *arguments: None,
}
"""For each step that `rallyarb_plus` calls, a function that takes its place and adds nothing."""


def skipping(step: str) -> System:
    def decode(clip: Clip) -> Events:
        with patch.object(plus, step, STAND_INS[step]):
            return rallyarb_plus(clip)

    return decode


def lacking(*inputs: str) -> System:
    return lambda clip: rallyarb_plus(replace(clip, **dict.fromkeys(inputs)))


STEPS: dict[str, System] = {
    "`rallyarb_plus`": rallyarb_plus,
    "without cleaning": skipping("is_observation"),
    "without dropping distractors": skipping("refine"),
    "without the rally's order": skipping("arbitrate"),
    "without parabolas": skipping("fit_parabolas"),
}
INPUTS: dict[str, System] = {
    "everything": rallyarb_plus,
    "without sound": lacking("onsets"),
    "without poses": lacking("poses"),
    "without the court": lacking("cameras"),
    "ball and sound": lacking("poses", "cameras"),
    "ball and poses": lacking("onsets", "cameras"),
    "ball and court": lacking("onsets", "poses"),
    "the ball alone": lacking("onsets", "poses", "cameras"),
    "`rallyarb`": rallyarb,
}


def score(system: System, clips: Sequence[Clip]) -> str:
    """Pooled bounce and hit F1 by the benchmark's protocol, then their mean offsets in milliseconds."""
    matches = [match_events(clip.annotated, system(clip).events, clip.track.fps, RULES.tolerance_s) for clip in clips]
    pooled = [sum((count(each, label, RULES.ignore_tags) for each in matches), Counts()) for label in LABEL_NAMES]
    offsets = ("-" if counts.offset_s is None else f"{1000 * counts.offset_s:.0f}" for counts in pooled)
    return f"{' / '.join(f'{counts.f1:.3f}' for counts in pooled)} ({' / '.join(offsets)} ms)"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def clip_sets(data: Path) -> dict[str, list[Clip]]:
    development = [fixture(data, name) for name in DEVELOPMENT]
    early_games, late_games = tracknet(data, (1, 2, 3, 4)), tracknet(data, (5, 6, 7, 9))
    videos = court_level(data)
    return {
        **{clip.name: [clip] for clip in [*development, fixture(data, "felix_with_poses")]},
        "development": development,
        "development, with gaps": [with_gaps(clip, seed) for clip in development for seed in GAP_SEEDS],
        "TrackNet": early_games + late_games,
        "TrackNet, marked once": [marked_once(clip) for clip in early_games + late_games],
        "games 5-9, marked once": [marked_once(clip) for clip in late_games],
        "games 5-9, with gaps": [with_gaps(marked_once(clip), seed) for seed, clip in enumerate(late_games)],
        "Roland Garros": roland_garros(data),
        "game 9, from the video": game_videos(data, 9),
        "court level": videos,
        "court level, far hits hidden": [with_far_hits_hidden(clip, data) for clip in videos],
        "videos, with gaps": [
            replace(clip, track=with_gaps(clip, seed).track)
            for clip in videos + game_videos(data, 9)
            for seed in GAP_SEEDS
        ],
    }


def print_sounds(data: Path, sets: dict[str, list[Clip]]) -> None:
    """With each clip's own sound shifted, and with that of every other video: at worst, and how often it is used."""
    names = ("court level", "court level, far hits hidden")
    videos = {path.stem: path for path in sorted(data.glob("footage/*"))}
    print_header("sound", *names)
    for shift in (-0.2, 0.2):
        shifted = ([with_sound(clip, videos[clip.name], shift) for clip in sets[name]] for name in names)
        print_row(f"shifted by {shift} s", *(score(rallyarb_plus, clips) for clips in shifted))
    changed = []
    for clip in sets[names[0]]:
        silent = rallyarb_plus(replace(clip, onsets=None))
        dubbed = (with_sound(clip, path) for name, path in videos.items() if name != clip.name)
        changed += [rallyarb_plus(each) != silent for each in dubbed if each.onsets]
    print(f"\nAnother video's sound changes any event in {sum(changed)} of {len(changed)} pairs.")


def print_cuts(data: Path, clips: Sequence[Clip]) -> None:
    """Events in random spans, read with their margins as the workflow does, that the whole track does not have."""
    print_header("system", f"made by a cut, in {SPANS} spans", "lost")
    for name, system in {"rallyarb_plus": rallyarb_plus, "rallyarb": rallyarb}.items():
        rng, wholes, made, lost = np.random.default_rng(0), [system(clip) for clip in clips], 0, 0
        seconds = np.array([max(clip.track.time[-1] - SPAN_S, 0) for clip in clips])
        for index in rng.choice(len(clips), SPANS, p=seconds / seconds.sum()):
            track, start = clips[index].track, rng.uniform(0, seconds[index])
            ends = track.between(start, start + SPAN_S).frames[[0, -1]]
            wide = system(replace(clips[index], track=track.between(*with_margins(start, start + SPAN_S))))
            made += _lacking(wide.in_frames(*ends), wholes[index])
            lost += _lacking(wholes[index].in_frames(*ends), wide)
        print_row(f"`{name}`", str(made), str(lost))
    empty = data / "footage" / "court_empty_corner.mp4"
    whole = api.find_events(empty, threads=1)
    made = sum(_lacking(api.find_events(empty, end=end, threads=1), whole) for end in np.arange(0.5, 4, 0.5).tolist())
    print(f"\n{empty.stem} has {[(event.frame, event.label) for event in whole.events]}; seven ends make {made} more")


def _lacking(events: Events, others: Events) -> int:
    """How many of the events the others do not have."""
    matches = match_events(others.events, events.events, events.fps, RULES.tolerance_s).matches
    return sum(match.verdict(()) in ("spurious", "confused") for match in matches)


def print_reliability(sets: dict[str, list[Clip]], picture: Path | None) -> None:
    """The share of events that are right, by their confidence, down to the lowest threshold."""
    print_header(
        "confidence",
        *(f"{low} to {high:.2g}" for low, high in pairwise(CONFIDENCE_EDGES)),
        "calibration error",
    )
    figure = Figure(figsize=(4.8, 4.4), layout="constrained")
    axes = figure.add_subplot(xlabel="confidence", ylabel="share that is right", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.axline((0, 0), slope=1, color="0.7", linewidth=1)
    for name, clips in sets.items():
        confidence, is_right = np.array([pair for clip in clips for pair in _outcomes(clip)]).T
        bins = np.digitize(confidence, CONFIDENCE_EDGES[1:])
        counts, stated, right = (
            np.bincount(bins, each, len(CONFIDENCE_EDGES) - 1) for each in (None, confidence, is_right)
        )
        cells = (f"{hits:.0f} of {total}" for hits, total in zip(right, counts, strict=True))
        print_row(name, *cells, f"{np.abs(stated - right).sum() / counts.sum():.3f}")
        axes.plot(*(np.divide(each, counts.clip(1))[counts > 0] for each in (stated, right)), "o-", label=name)
    axes.legend()
    if picture:
        figure.savefig(picture, dpi=100, metadata={"Software": None})


def _outcomes(clip: Clip) -> list[tuple[float, bool]]:
    events = rallyarb_plus(clip, min_confidence=CONFIDENCE_EDGES[0]).events
    matches = match_events(clip.annotated, events, clip.track.fps, RULES.tolerance_s).matches
    scored = [match for match in matches if match.predicted and match.verdict(RULES.ignore_tags) != "ignored"]
    return [(match.predicted.confidence, match.verdict(()) == "correct") for match in scored]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--reliability", type=Path, metavar="PNG", help="where to draw the reliability curve")
    options = parser.parse_args()
    warnings.simplefilter("ignore", api.RallyflowWarning)
    sets = clip_sets(options.data)
    print("Bounce / hit F1 at 0.15 s (mean offset)")
    print_header("data", "clips", "`rallyarb`", "`rallyarb_plus`")
    for name, clips in sets.items():
        print_row(name, str(len(clips)), score(rallyarb, clips), score(rallyarb_plus, clips))
    print_header("data", "`rallyarb_plus` with `dead_bounces`")
    for name in ("development", "TrackNet, marked once", "games 5-9, marked once"):
        print_row(name, score(partial(rallyarb_plus, dead_bounces=True), sets[name]))
    for systems, names in (
        (INPUTS, ("court level", "court level, far hits hidden", "videos, with gaps")),
        (STEPS, ("development", "development, with gaps", "games 5-9, with gaps", "court level, far hits hidden")),
    ):
        print_header("ablation", *names)
        for variant, system in systems.items():
            print_row(variant, *(score(system, sets[name]) for name in names))
    print_sounds(options.data, sets)
    print_cuts(options.data, sets["development"] + sets["games 5-9, marked once"] + sets["court level"])
    names = ("development, with gaps", "games 5-9, with gaps", "videos, with gaps")
    print_reliability({name: sets[name] for name in names}, options.reliability)


if __name__ == "__main__":
    main()
