"""A small temporal network: convolutions for the shape of a contact, a recurrent core for the course of the rally.

It is trained in torch (`training.network`) and run here in NumPy, as importing torch takes longer than decoding a clip.
"""

from functools import cache
from pathlib import Path

import numpy as np

from rallyflow.events.systems.rallyarb_plus.features import SLOTS
from rallyflow.files import read_arrays

WEIGHTS = Path(__file__).parent / "events.npz"
KINDS = ("none", "near hit", "far hit", "near bounce", "far bounce", "dead bounce")
"""What can happen in a slot. A bounce is named for the side that the stroke before it was played to."""
PHASES = 7
"""Idle, toss, and the flight that follows each of the five contacts."""
STEPS = 288
"""The length of the windows that it learns from and is run on: 9.6 s."""
STRIDE = 4
"""The recurrent core runs once in this many steps."""
DILATIONS = {"read": (1, 2, 4), "refine": (3, 2, 1)}
"""Of the convolutions before the core and after it."""
CORE_LAYERS = 2


class Network:
    """The convolutions wrap around, so the first and the last half second of an input are only context."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = {name: array.T.astype(np.float32, order="C") for name, array in weights.items()}

    def __call__(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From (batch, steps, FEATURES) to the logits of KINDS by slot, and those of the ball's state by step.

        The state is its phase, whether the track is on the ball, and its depth and height, which only guide training.
        """
        batch, steps, _ = features.shape
        local = self._convolve("read", self._linear("embed", features))
        course = _standardise(np.maximum(self._linear("pool", local.reshape(batch, steps // STRIDE, -1)), 0))
        for layer in range(CORE_LAYERS):
            backward = self._remember(f"l{layer}_reverse", course[:, ::-1])[:, ::-1]
            course = np.concatenate([self._remember(f"l{layer}", course), backward], axis=2)
        merged = _standardise(self._convolve("refine", local + self._linear("spread", course).reshape(local.shape)))
        return self._linear("kinds", merged).reshape(batch, steps * SLOTS, -1), self._linear("state", merged)

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return np.tensordot(inputs, self.weights[f"{name}.weight"], 1) + self.weights[f"{name}.bias"]

    def _convolve(self, name: str, steps: np.ndarray) -> np.ndarray:
        for index, dilation in enumerate(DILATIONS[name]):
            here = _standardise(steps)
            taps = np.concatenate([np.roll(here, dilation, 1), here, np.roll(here, -dilation, 1)], axis=2)
            steps = steps + self._linear(f"{name}.{index}.mix", self._linear(f"{name}.{index}.taps", taps).clip(0))
        return steps

    def _remember(self, name: str, inputs: np.ndarray) -> np.ndarray:
        """One direction of one layer of an LSTM."""
        entry, loop, entry_bias, loop_bias = (
            self.weights[f"core.{part}_{name}"] for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        hidden = cell = np.zeros((len(inputs), len(loop)), np.float32)
        outputs = []
        for drive in np.tensordot(inputs.swapaxes(0, 1), entry, 1) + (entry_bias + loop_bias):
            gates = (drive + hidden @ loop).reshape(len(inputs), 4, -1).swapaxes(0, 1)
            admit, keep, _, show = sigmoid(gates)
            cell = keep * cell + admit * np.tanh(gates[2])
            hidden = show * np.tanh(cell)
            outputs.append(hidden)
        return np.stack(outputs, axis=1)


@cache
def packaged_network() -> Network:
    return Network(read_arrays(WEIGHTS))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def _standardise(steps: np.ndarray) -> np.ndarray:
    centred = steps - steps.mean(axis=2, keepdims=True)
    return centred / np.sqrt(np.vecdot(centred, centred)[..., None] / steps.shape[2] + 1e-5)
