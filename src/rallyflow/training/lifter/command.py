"""Train the lifter on motion capture and Human3.6M's detections, and write its weights."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rallyflow.motion.lifting.windows import POINTS, RAISED, SLOPE, STILL, VELOCITY
from rallyflow.training.arithmetic import fast_arithmetic
from rallyflow.training.checks import check_output, positive, require_exporter
from rallyflow.training.events.muon import Muon
from rallyflow.training.lifter.examples import Batch, Examples
from rallyflow.training.lifter.network import Lifter, export_onnx, load_weights, save_checkpoint
from rallyflow.training.lifter.recordings import TUNING, VALIDATION, Recording, read_h36m, read_mocap
from rallyflow.training.schedule import warm_up_and_decay

BATCH_SIZE = 128
LOSS_WEIGHTS = {"pose": 1, "pelvis": 0.3, "steps": 1, "still": 0.02, "raised": 0.2, "velocity": 0.02, "slope": 0.03}
"""The weight of each of the lifter's losses. The pose's mean error in metres leads, and the rest are light."""
RATE = 3e-3
"""The lifter's peak learning rate."""
WARM_UP_STEPS = 50
"""Training steps over which the learning rate rises to its peak."""
DECAY_SHARE = 0.8
"""The share of the training steps, at the end, over which the learning rate falls to 0."""
REPORT_STEPS = 250
"""Training steps between two saves of the lifter's weights, at which its held-out losses are printed."""


def losses(network: Lifter, batch: Batch) -> dict[str, Tensor]:
    """The lifter's mean errors on a batch by name, in metres and seconds where they have a unit."""
    features, points, metres, still, raised, velocity, slope = (torch.from_numpy(each).float() for each in batch)
    with fast_arithmetic():
        outputs = network(features)
    errors = (outputs[..., POINTS].reshape(points.shape) - points) * metres
    return {
        "pose": _mean_length(errors - errors[:, :, :1]),
        "pelvis": _mean_length(errors[:, :, 0]),
        "steps": _mean_length(errors.diff(dim=1)),
        "still": functional.binary_cross_entropy_with_logits(outputs[..., STILL], still),
        "raised": ((outputs[..., RAISED] - raised.nan_to_num()).abs() * raised.isfinite()).mean(),
        "velocity": _mean_length(outputs[..., VELOCITY] - velocity),
        "slope": (outputs[..., SLOPE] - slope[:, None]).abs().mean(),
    }


def _mean_length(vectors: Tensor) -> Tensor:
    return (vectors.square() @ torch.ones(3) + 1e-8).sqrt().mean()


def train(
    sources: dict[str, list[Recording]], checkpoint: Path, steps: int, seed: int, start: Path | None, rate: float
) -> None:
    """Train the lifter from random weights or from `start`, on everyone who is not held out, into `checkpoint`."""

    def examples_of(people: Sequence[str]) -> Examples:
        """The training examples of these people. A source with none of them, such as CMU's, is taken whole."""
        chosen = {kind: [take for take in takes if take.person in people] for kind, takes in sources.items()}
        return Examples({kind: takes or sources[kind] for kind, takes in chosen.items()}, rng)

    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    tuning = examples_of(TUNING).draw(4 * BATCH_SIZE)
    everyone = {take.person for takes in sources.values() for take in takes}
    examples = examples_of(sorted(everyone - {*TUNING, *VALIDATION}))
    network = load_weights(start) if start else Lifter()
    inner = {name: name.endswith(("expand.weight", "contract.weight")) for name, _ in network.named_parameters()}
    optimisers = [
        Muon([each for name, each in network.named_parameters() if inner[name]], lr=rate, weight_decay=0.1),
        torch.optim.AdamW([each for name, each in network.named_parameters() if not inner[name]], rate, fused=True),
    ]
    schedules = [warm_up_and_decay(optimiser, steps, WARM_UP_STEPS, DECAY_SHARE) for optimiser in optimisers]
    for step in range(1, steps + 1):
        network.zero_grad()
        terms = losses(network, examples.draw(BATCH_SIZE))
        torch.stack([LOSS_WEIGHTS[name] * term for name, term in terms.items()]).sum().backward()
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            with fast_arithmetic():
                optimiser.step()
            schedule.step()
        if step % REPORT_STEPS == 0 or step == steps:
            save_checkpoint(network, checkpoint)
            with torch.no_grad():
                held_out = ", ".join(f"{name} {term:.4f}" for name, term in losses(network, tuning).items())
                print(f"Step {step}: pose {terms['pose']:.4f}. Held out: {held_out}", flush=True)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("export", type=Path, help="the .onnx file to write")
    parser.add_argument("--checkpoint", type=Path, default=Path("lifter.npz"), help="is written as training goes on")
    parser.add_argument("--data", type=Path, default=Path("../shared/data/lifting"))
    parser.add_argument("--start", type=Path, help="a checkpoint or an export, to train further")
    parser.add_argument("--rate", type=float, default=RATE)
    parser.add_argument("--steps", type=positive, default=5000)
    parser.add_argument("--seed", type=int, default=0)


def run(arguments: argparse.Namespace) -> None:
    require_exporter()
    check_output(arguments.export)
    check_output(arguments.checkpoint)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    sources = {kind: read_mocap(arguments.data / f"{kind}.npz") for kind in ("tennis", "cmu")}
    sources["h36m"] = read_h36m(arguments.data / "h36m_train.npz")
    train(sources, arguments.checkpoint, arguments.steps, arguments.seed, arguments.start, arguments.rate)
    export_onnx(load_weights(arguments.checkpoint), arguments.export)
