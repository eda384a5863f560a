"""Cut the same piece of the scene out of three views."""

from dataclasses import dataclass

import cv2
import numpy as np

from rallyflow.ball.views import Triple

PATCH = 32
"""Pixels along a patch's side."""


@dataclass(frozen=True)
class Spots:
    """Places to look at."""

    position: np.ndarray
    """(spots,) x + iy in working pixels."""
    reduction: np.ndarray
    """(spots,) working pixels per pixel of the patch: 1, 2 or 4."""

    def __len__(self) -> int:
        return len(self.position)

    def __add__(self, other: "Spots") -> "Spots":
        return Spots(np.append(self.position, other.position), np.append(self.reduction, other.reduction))


def spots_near(position: np.ndarray, reduction: np.ndarray) -> Spots:
    """Spots on whole pixels of their reduction, so that cutting them out blurs nothing."""
    return Spots(reduction * np.round(position / reduction), reduction)


def cut_patches(triple: Triple, spots: Spots) -> np.ndarray:
    """(spots, 3 views, PATCH, PATCH, RGB) bytes."""
    patches = np.empty((len(spots), 3, PATCH, PATCH, 3), np.uint8)
    for reduction in set(spots.reduction.tolist()):
        rows = np.flatnonzero(spots.reduction == reduction)
        position = spots.position[rows] / reduction
        here = np.column_stack([position.real - 0.5, position.imag - 0.5, np.ones(len(rows))])
        for slot, view in enumerate(triple):
            centres = here @ triple[0].motion_to(view, reduction).T if slot else here[:, :2]
            for row, centre in zip(rows.tolist(), centres.tolist(), strict=True):
                cv2.getRectSubPix(view.images[reduction], (PATCH, PATCH), centre, patches[row, slot])
    return patches
