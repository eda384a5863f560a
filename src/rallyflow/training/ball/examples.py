"""Patches with the answers that the network should give."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

NEAR, FAR = 6.0, 12.0
"""Patch pixels from the blur: within the first a patch shows the ball, beyond the second it does not."""

ANSWER = np.dtype(
    [
        ("reduction", np.int64),
        ("ball", np.float32),
        ("point", np.complex64),
        ("streak", np.complex64),
        ("heading", np.complex64),
        ("exact", np.float32),
        ("clicked", np.float32),
    ]
)
"""In patch pixels from its centre. An `exact` answer gives the blur's middle as `point`, and its half as `streak`.
A `clicked` one gives the leading end as `point`, and the unit `heading`. Any other says only if there is a ball."""


@dataclass(frozen=True)
class Examples:
    patches: np.ndarray
    answers: np.ndarray

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        return Examples(self.patches[rows], self.answers[rows])


def join(parts: Sequence[Examples]) -> Examples:
    return Examples(np.concatenate([p.patches for p in parts]), np.concatenate([p.answers for p in parts]))
