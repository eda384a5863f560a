"""Train the ball detector on clips with labelled ball positions, and on any number of unlabelled ones."""

import argparse
from pathlib import Path

import torch

from rallyflow.ball.files import read_ball_labels
from rallyflow.ball.triplets import spacing_frames
from rallyflow.device import torch_device
from rallyflow.errors import InputError
from rallyflow.training.ball.network import BallNet, load_checkpoint, save_checkpoint
from rallyflow.training.ball.rounds import ROUND_SHARES, Clip, Trainer
from rallyflow.training.ball.synthetic_balls import flight_steps
from rallyflow.training.checks import check_output, positive
from rallyflow.video.reader import open_video

MAX_FRAMES = 20_000
"""The most frames in one video for training the ball's network, whose patches then take 7 GB of temporary disk."""
MIN_ROUND_STEPS = 20
"""The fewest optimiser steps in a round of self-training. Fewer leave the learning rate no room to rise and fall."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("output", type=Path, help="the weights file to write, after each of three rounds")
    labels = "a video and its TrackNet Label.csv, or a table of frame, x, y; repeat it for each clip"
    add("--labelled", nargs=2, type=Path, action="append", required=True, metavar=("VIDEO", "LABELS"), help=labels)
    add("--unlabelled", nargs="+", type=Path, default=[], metavar="VIDEO", help="videos that the model labels itself")
    add("--from-scratch", action="store_true", help="start from random weights, not from the packaged ones")
    add("--steps", type=positive, default=4000, help="batches of 128 patches (default: %(default)s)")
    add("--threads", type=positive, default=1, help="(default: %(default)s)")
    add("--seed", type=positive, default=1, help="(default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output)
    clips = [_clip(*pair) for pair in arguments.labelled] + [_clip(video) for video in arguments.unlabelled]
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed)
    network = (BallNet() if arguments.from_scratch else load_checkpoint()).to(torch_device())
    trainer = Trainer(network, clips, not arguments.from_scratch, arguments.seed)
    for share in ROUND_SHARES:
        trainer.train_round(max(round(share * arguments.steps), MIN_ROUND_STEPS))
        save_checkpoint(network, arguments.output)


def _clip(video_path: Path, labels_path: Path | None = None) -> Clip:
    """A video to train the ball's network on, with any labels. A pair that cannot belong together is refused."""
    video = open_video(video_path)
    if video.expected_frames > MAX_FRAMES:
        raise InputError(f"{video_path}: is too long to train on. Cut it into clips of at most {MAX_FRAMES:,} frames.")
    if labels_path is None:
        return Clip(video)
    labels = read_ball_labels(labels_path)
    if not len(flight_steps(labels, video)):
        raise InputError(
            f"{labels_path}: never has a ball in {2 * spacing_frames(video) + 1} frames in a row. Label whole shots."
        )
    if labels.frames[-1] > 1.1 * video.expected_frames or (labels.xy > [video.width, video.height]).any():
        raise InputError(f"{labels_path}: has labels beyond the frames or edges of {video_path}. Check the pair.")
    return Clip(video, labels)
