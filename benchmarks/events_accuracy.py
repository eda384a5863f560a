"""Both decoders on every labelled track, and what each addition of rallyarb_plus is worth. Prints Markdown."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from events_data import DEVELOPMENT, Clip, fixture, from_video, marked_once, roland_garros, tracknet, with_gaps

from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import match_events
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.event import LABEL_NAMES, Events
from rallyflow.events.systems.rallyarb import RallyArb
from rallyflow.events.systems.rallyarb import decoder as published
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus import decoder as plus
from rallyflow.events.systems.rallyarb_plus.cleaning import is_observation
from rallyflow.events.systems.rallyarb_plus.sequence import arbitrate

GAP_SEEDS = range(5)
System = Callable[[Clip], Events]


def rallyarb(clip: Clip) -> Events:
    return published.decode(clip.track, clip.poses, RallyArb())


def rallyarb_plus(clip: Clip) -> Events:
    return plus.decode(clip.track, clip.poses, RallyArbPlus())


def with_dead_bounces(clip: Clip) -> Events:
    return plus.decode(clip.track, clip.poses, RallyArbPlus(dead_bounces=True))


def rallyarb_on_the_cleaned_track(clip: Clip) -> Events:
    return rallyarb(replace(clip, track=replace(clip.track, detected=is_observation(clip.track))))


STAND_INS: dict[str, Callable[..., Any]] = {
    "is_observation": lambda track: track.detected,
    "refine": lambda ball, probabilities, threads: (ball, probabilities),
    "arbitrate": lambda candidates, threshold: [pair for each in candidates for pair in arbitrate([each], threshold)],
    "fit_flights": lambda *arguments: None,
    "weigh_by_wrists": lambda candidate, *arguments: candidate,
}
"""For each step that `rallyarb_plus` calls, a function that takes its place and adds nothing."""


def skipping(*steps: str) -> System:
    """`rallyarb_plus` with these steps switched off."""

    def decode(clip: Clip) -> Events:
        with patch.multiple(plus, **{step: STAND_INS[step] for step in steps}):
            return rallyarb_plus(clip)

    return decode


ABLATIONS: dict[str, System] = {
    "`rallyarb`": rallyarb,
    "`rallyarb` on the cleaned track": rallyarb_on_the_cleaned_track,
    "the network alone": skipping(*STAND_INS),
    "without cleaning": skipping("is_observation"),
    "without dropping distractors": skipping("refine"),
    "without the rally's order": skipping("arbitrate"),
    "without fitted flights": skipping("fit_flights"),
    "without poses": skipping("weigh_by_wrists"),
    "`rallyarb_plus`": rallyarb_plus,
}


def score(system: System, clips: Sequence[Clip]) -> str:
    """Pooled bounce and hit F1 by the benchmark's protocol, then their mean offsets in milliseconds."""
    rules = MatchSettings()
    matches = [match_events(clip.annotated, system(clip).events, clip.track.fps, rules.tolerance_s) for clip in clips]
    pooled = [sum((count(each, label, rules.ignore_tags) for each in matches), Counts()) for label in LABEL_NAMES]
    offsets = ("-" if counts.offset_s is None else f"{1000 * counts.offset_s:.0f}" for counts in pooled)
    return f"{' / '.join(f'{counts.f1:.3f}' for counts in pooled)} ({' / '.join(offsets)} ms)"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def track_sets(data: Path) -> dict[str, list[Clip]]:
    development = [fixture(data, name) for name in DEVELOPMENT]
    late_games = tracknet(data, (5, 6, 7, 9))
    every_game = tracknet(data, (1, 2, 3, 4)) + late_games
    return {
        **{clip.name: [clip] for clip in [*development, fixture(data, "felix_with_poses")]},
        "development": development,
        "development, with gaps": [with_gaps(clip, seed) for clip in development for seed in GAP_SEEDS],
        "TrackNet": every_game,
        "TrackNet, each contact marked once": [marked_once(clip) for clip in every_game],
        "TrackNet 5-9": late_games,
        "TrackNet 5-9, with gaps": [with_gaps(clip, seed) for seed, clip in enumerate(late_games)],
        "Roland Garros": roland_garros(data),
        "game 9, from the video": from_video(data, 9),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    sets = track_sets(parser.parse_args().data)
    print("Bounce / hit F1 at 0.15 s (mean offset)")
    print_header("tracks", "clips", "`rallyarb`", "`rallyarb_plus`")
    for name, clips in sets.items():
        print_row(name, str(len(clips)), score(rallyarb, clips), score(rallyarb_plus, clips))
    print_header("tracks", "`rallyarb_plus` with `dead_bounces`")
    for name in ("development", "TrackNet", "TrackNet 5-9"):
        print_row(name, score(with_dead_bounces, sets[name]))
    names = ("development", "development, with gaps", "TrackNet 5-9, with gaps", "game 9, from the video")
    print_header("ablation", *names)
    for variant, system in ABLATIONS.items():
        print_row(variant, *(score(system, sets[name]) for name in names))


if __name__ == "__main__":
    main()
