"""A small neural network that classifies a tennis swing's stroke and hand from 2D poses, seen from any side.

It sees every player as from behind: a picture taken from the front is mirrored, so that +x is towards their right.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.skeletons.keypoint_names import COCO17, opposite

WEIGHTS = Path(__file__).parent / "weights" / "swings.npz"
HANDS = ("right", "left")
KINDS = ("forehand", "backhand", "overhead")
JOINTS = COCO17[COCO17.index("left_shoulder") :]
TRUNK = [JOINTS.index(f"{side}_{part}") for part in ("shoulder", "hip") for side in HANDS]
MIRRORED = [JOINTS.index(opposite(name)) for name in JOINTS]
OFFSETS = np.linspace(-0.44, 0.44, 9)
"""Seconds from the racket's contact at which a swing's pose is sampled: from the backswing to the follow-through."""
MAX_EXTENT = 4.0
"""The furthest that a joint may lie from the trunk, in root-mean-square distances of a swing's joints from it."""

Weights = Mapping[str, np.ndarray]


def swing_evidence(swings: np.ndarray, azimuths: np.ndarray, weights: Weights | None = None) -> np.ndarray:
    """(swings, HANDS, KINDS) each swing's log probability of each hand and kind, with all six equally common.

    `swings` is (swings, OFFSETS, JOINTS, 2) in any unit, x right and y down, NaN where unknown. `azimuths` are radians
    from -pi/2 to pi/2: the picture's x is the player's right times the cosine, plus their way to the net times the
    sine. A swing's mirror image gets exactly the same numbers for the other hand.
    """
    weights = weights or _packaged_weights()
    direct = logits(features(swings, azimuths), weights)
    mirrored = logits(features(mirror(swings), -azimuths), weights)
    is_posed = np.isfinite(swings[:, :, TRUNK]).all(axis=(2, 3)).any(axis=1)
    return log_softmax(is_posed[:, None, None] * (direct + mirrored[:, ::-1]) / 2, axis=(1, 2))


def log_softmax(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """The log-softmax along an axis. SciPy's takes longer to import than a clip's shots take to fit."""
    return values - np.logaddexp.reduce(values, axis=axis, keepdims=True)


def mirror(swings: np.ndarray) -> np.ndarray:
    """Mirror tennis swings left to right, as a player of the other hand would make them."""
    return swings[:, :, MIRRORED] * (-1, 1)


def features(swings: np.ndarray, azimuths: np.ndarray) -> np.ndarray:
    """(swings, inputs) the swing classifier's input: joints about the trunk, missing poses, and the view angle."""
    centred = swings - swings[:, :, TRUNK].mean(axis=2, keepdims=True)
    is_known = np.isfinite(centred).all(axis=3)
    centred = np.nan_to_num(centred)
    spread = np.sqrt((centred**2).sum(axis=(1, 2, 3)) / is_known.sum(axis=(1, 2)).clip(1))
    joints = (centred / np.maximum(spread, 1e-9)[:, None, None, None]).clip(-MAX_EXTENT, MAX_EXTENT)
    flat = joints.reshape(len(swings), len(OFFSETS) * len(JOINTS) * 2)
    return np.column_stack([flat, 1 - is_known.mean(axis=2), np.cos(azimuths), np.sin(azimuths)])


def logits(inputs: Any, weights: Mapping[str, Any]) -> Any:
    """(swings, hands, stroke kinds) the logits of a perceptron with layers "0.weight", "0.bias", "1.weight" and so on.

    It takes NumPy's arrays, and for training torch's tensors.
    """
    for layer in range(len(weights) // 2):
        inputs = (inputs.clip(min=0) if layer else inputs) @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]
    return inputs.reshape(-1, len(HANDS), len(KINDS))


@cache
def _packaged_weights() -> Weights:
    with np.load(WEIGHTS) as arrays:
        return {name: array.astype(float) for name, array in arrays.items()}
