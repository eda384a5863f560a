"""Train the person detector on any photographs and videos, which DETR labels, and on rendered figures."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rallyflow.errors import InputError
from rallyflow.geometry.boxes import centres, heights
from rallyflow.players.detector import OUTPUTS, STRIDE, cell_centres, encode_box
from rallyflow.players.weights import fetch_weights
from rallyflow.progress import progress
from rallyflow.training.arithmetic import fast_arithmetic
from rallyflow.training.checks import check_output, positive, require_exporter
from rallyflow.training.events.muon import Muon
from rallyflow.training.people.cutouts import real_cutouts, rendered_cutouts
from rallyflow.training.people.examples import SIDE, Example, Examples
from rallyflow.training.people.network import PersonNet, export_onnx
from rallyflow.training.people.pictures import labelled_pictures
from rallyflow.training.schedule import warm_up_and_decay

BATCH_SIZE = 32
RATE = 4e-3
"""The person detector's peak learning rate."""
WARM_UP_STEPS = 50
"""Training steps over which the learning rate rises to its peak."""
DECAY_SHARE = 0.7
"""The share of the training steps, at the end, over which the learning rate falls to 0."""
CORE = 0.15
"""The distance from a person's box centre, in its sides, within which an output cell is a positive example."""
FOCUS = 1.5
"""The exponent of the person detector's focal loss (Lin et al., 2017), by which easy cells count for less."""
BOX_WEIGHT = 1.5
REPORT_STEPS = 500
CELLS = cell_centres(SIDE // STRIDE, SIDE // STRIDE)


def targets(example: Example) -> np.ndarray:
    """(rows, columns, OUTPUTS) the person detector's training target in each cell; NaN where anything will do."""
    wanted = np.full((*CELLS.shape[:2], OUTPUTS), np.nan, np.float32)
    wanted[..., 0] = 0
    reaches = np.maximum(2 * CORE * (example.doubtful[:, 2:] - example.doubtful[:, :2]), STRIDE)
    wanted[(np.abs(CELLS[:, :, None] - centres(example.doubtful)) < reaches).all(axis=3).any(axis=2), 0] = np.nan
    for box in example.people[np.argsort(-heights(example.people))]:
        apart = (np.abs(CELLS - centres(box)) / np.maximum(CORE * (box[2:] - box[:2]), 0.6 * STRIDE)).max(axis=2)
        is_taken = (apart < 1) | ((apart < 2) & (wanted[..., 0] != 1))
        wanted[is_taken, 0] = np.where(apart[is_taken] < 1, 1, np.nan)
        wanted[is_taken, 1:] = encode_box(box, CELLS[is_taken])
    return wanted


def losses(outputs: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """The person detector's losses: the focal loss per person's cell, and the mean absolute error of the boxes."""
    is_known, wanted = wanted.isfinite(), wanted.nan_to_num()
    logits, is_person = outputs[..., 0], wanted[..., 0]
    surprise = functional.binary_cross_entropy_with_logits(logits, is_person, reduction="none")
    focal = surprise * (logits.sigmoid() - is_person).abs().clamp(min=1e-6) ** FOCUS * is_known[..., 0]
    misses = (outputs - wanted)[..., 1:].abs().sum(dim=3) * is_known[..., 1] * (0.25 + is_person)
    people = is_person.sum().clamp(min=1)
    return focal.sum() / people, misses.sum() / people / 2


def train(examples: Examples, steps: int) -> PersonNet:
    """Train the person detector from random weights, for this many batches."""
    network = PersonNet()
    is_matrix = {name: name.endswith("matrix") for name, _ in network.named_parameters()}
    optimisers = [
        Muon([each for name, each in network.named_parameters() if is_matrix[name]], RATE, weight_decay=0.05),
        torch.optim.AdamW([each for name, each in network.named_parameters() if not is_matrix[name]], RATE, fused=True),
    ]
    schedules = [warm_up_and_decay(optimiser, steps, WARM_UP_STEPS, DECAY_SHARE) for optimiser in optimisers]
    recent = []
    for step in range(1, steps + 1):
        batch = [examples.draw() for _ in range(BATCH_SIZE)]
        network.zero_grad()
        with fast_arithmetic():
            outputs = network(torch.from_numpy(np.array([example.image for example in batch])))
        found, placed = losses(outputs.float().permute(0, 2, 3, 1), torch.from_numpy(np.array([*map(targets, batch)])))
        (found + BOX_WEIGHT * placed).backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        recent.append((found.item(), placed.item()))
        if step % REPORT_STEPS == 0:
            print("Step {}: finding {:.3f}, boxes {:.3f}".format(step, *np.mean(recent[-REPORT_STEPS:], 0)), flush=True)
    return network


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("export", type=Path, help="the .onnx file to write")
    add(
        "sources", type=Path, nargs="+", metavar="FILE", help="photographs and videos of courts, with people or without"
    )
    add(
        "--labels", type=Path, default=Path("people_labels"), help="a folder that keeps DETR's labels for the next time"
    )
    add("--figures", type=positive, default=1000, help="how many are rendered (default: %(default)s)")
    add("--steps", type=positive, default=12000, help=f"batches of {BATCH_SIZE} patches (default: %(default)s)")
    add("--seed", type=int, default=0)


def run(arguments: argparse.Namespace) -> None:
    require_exporter()
    check_output(arguments.export)
    if missing := [path for path in arguments.sources if not path.is_file()]:
        raise InputError(f"{missing[0]}: there is no such file. Name photographs and videos.")
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(arguments.seed)
    rng = np.random.default_rng(arguments.seed)
    arguments.labels.mkdir(parents=True, exist_ok=True)
    fetch_weights(arguments.labels)
    paths = progress(arguments.sources, "Labelling", len(arguments.sources), "file")
    sources = [labelled_pictures(path, arguments.labels) for path in paths]
    real = list(real_cutouts([picture for source in sources for picture in source], arguments.labels))
    print(f"{sum(map(len, sources))} pictures, from which {len(real)} people are cut out", flush=True)
    examples = Examples(sources, real, list(rendered_cutouts(arguments.figures, rng)), rng)
    export_onnx(train(examples, arguments.steps), arguments.export)
