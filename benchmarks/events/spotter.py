"""The spotter, which reads the video: on TrackNet's clips, and on generated rallies that it has not seen."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.cells import each_of
from benchmarks.events.scoring import pooled_f1
from benchmarks.registry import Folders, Rows, table
from benchmarks.studies import new_study, run_study
from rallyflow.events.event import Events
from rallyflow.events.systems.spotter import Design, SpotterSystem
from rallyflow.events.systems.spotter.network import included_spotter
from rallyflow.events.systems.spotter.spotting import spot
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import random_camera
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import Video, open_video
from rallyflow.video.writer import write_video

FPS = 25
UNSEEN_SEEDS = range(2000, 2012)
"""The seeds of generated rallies on which the included weights were not trained."""


@table(cpu_minutes=15, only_when_named=True)
def spotter(folders: Folders) -> Rows:
    """F1 of the spotter on TrackNet's videos, with and without fine-tuning."""
    videos = sorted((folders.data / "tracknet/video").iterdir())
    clips = [{"clip": each.name, "video": each / "video.mp4", "annotations": each / "Label.csv"} for each in videos]
    scores = {}
    for config in (
        "{events: {systems: [spotter]}, spotter: {steps: 0}}",
        "events: {systems: [spotter_loco, rallyarb_plus]}",
    ):
        run_study(study := new_study(folders.work / "spotter", config, clips=clips), "evaluation")
        pooled = pd.read_csv(study / "results/evaluation/scores.csv").query("group_by == 'all'")
        scores |= {f"`{system}`": each_of(rows.f1, ".3f") for system, rows in pooled.groupby("system")}
    yield "", *scores
    yield f"{len(clips)} TrackNet videos", *scores.values()


@table(cpu_minutes=3, only_when_named=True)
def spotter_heads(folders: Folders) -> Rows:
    """F1 of the spotter's included weights on generated rallies."""
    torch.set_num_threads(1)
    films = [_film(seed, folders.work / f"rally_{seed}.mp4") for seed in UNSEEN_SEEDS]
    scores = {}
    for head in ("gru", "encoder_decoder"):
        network, threshold = included_spotter(Design(head=head)), SpotterSystem().threshold
        pairs = [(truth.events, spot(network, video, measure_timeline(video), threshold)) for video, truth in films]
        scores[f"`{head}`"] = pooled_f1(pairs)
    yield "`head`", *scores
    yield f"{len(films)} unseen generated rallies", *scores.values()


def _film(seed: int, path: Path) -> tuple[Video, Events]:
    """A point of seven shots through a random camera, and its true events."""
    rng = np.random.default_rng(seed)
    rally = simulate_rally(rng, 7, server=rng.choice(["near", "far"]), pace=rng.uniform(16, 27), variety=0.3)
    point = Film(rally, random_camera(rng, 640, 360))
    end = 0.5 + max(contact.time for contact in rally.contacts if contact.tag is None)
    write_video(path, point.frames(FPS, 1.0, end), FPS, quality=18)
    return open_video(path), point.events(FPS, 1.0, end)
