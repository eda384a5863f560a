"""Whether the spotter learns: its F1 on generated rallies that it has not seen, before and after fine-tuning."""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch

from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import match_events
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.event import LABEL_NAMES, Events
from rallyflow.events.systems.spotter import Design, SpotterSystem
from rallyflow.events.systems.spotter.dataset import read_training_clip
from rallyflow.events.systems.spotter.network import Spotter, included_spotter
from rallyflow.events.systems.spotter.spotting import spot
from rallyflow.events.systems.spotter.training import train
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import random_camera
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import Video, open_video
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import write_video

FPS = 25
TRAINING_SEEDS = range(1000, 1004)
UNSEEN_SEEDS = range(2000, 2012)
DEFAULTS = SpotterSystem()


def film(seed: int, folder: Path) -> tuple[Video, Timeline, Events]:
    """A point of seven shots through a random camera: a broadcast's, on a fence, at court level or to the side."""
    rng, path = np.random.default_rng(seed), folder / f"{seed}.mp4"
    rally = simulate_rally(rng, 7, server=rng.choice(["near", "far"]), pace=rng.uniform(16, 27), variety=0.3)
    point = Film(rally, random_camera(rng, 640, 360))
    end = 0.5 + max(contact.time for contact in rally.contacts if contact.tag is None)
    write_video(path, point.frames(FPS, 1.0, end), FPS, quality=18)
    video = open_video(path)
    return video, measure_timeline(video), point.events(FPS, 1.0, end)


def report(name: str, spotter: Spotter, clips: list[tuple[Video, Timeline, Events]]) -> None:
    matched = [
        match_events(truth.events, spot(spotter, video, timeline, DEFAULTS.threshold).events, FPS)
        for video, timeline, truth in clips
    ]
    for label, word in LABEL_NAMES.items():
        total = sum((count(matches, label, MatchSettings().ignore_tags) for matches in matched), Counts())
        print(f"{name:30} {word:7} F1 {total.f1:.3f}  tp {total.tp} fp {total.fp} fn {total.fn}", flush=True)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        unseen = [film(seed, Path(folder)) for seed in UNSEEN_SEEDS]
        report("encoder_decoder, as included", included_spotter(Design(head="encoder_decoder")), unseen)
        report("gru, as included", spotter := included_spotter(Design()), unseen)
        training_set = [read_training_clip(*film(seed, Path(folder)), spotter.design) for seed in TRAINING_SEEDS]
        train(spotter, training_set, DEFAULTS.steps, DEFAULTS.learning_rate, seed=0)
        report("gru, fine-tuned", spotter, unseen)


if __name__ == "__main__":
    main()
