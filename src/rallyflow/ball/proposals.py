"""Find the few small spots of a frame that moved, and cut them out for the network."""

from dataclasses import dataclass

import cv2
import numpy as np

from rallyflow.ball.views import Triple, View, halve

PATCH = 32
"""Pixels along a patch's side."""
COARSE_SHARE = 8
"""One proposal in this many is sought in the image reduced by 4, for a ball that is close to the camera."""
BRIGHTER = np.array([[0.35, 0.65, 0.0]])
DARKER = np.array([[0.1, 0.15, 0.35]])
"""Weights of red, green and blue. A ball outshines a court in red and green, and is darker than the sky in blue."""
SURROUND, SURROUND_WEIGHT = 11, 1.6
"""A spot counts by how far it exceeds the motion in a box this wide, weighted so that limbs fall behind lone spots."""
MIN_CONTRAST = 2
"""Grey levels. Anything fainter is coding noise."""
STILL = 0.1
"""Pixels of camera motion under which an image is compared as it is."""


@dataclass(frozen=True)
class Proposals:
    xy: np.ndarray
    """(spots, 2) working pixels."""
    reduction: np.ndarray
    """(spots,) working pixels per pixel of the patch."""
    patches: np.ndarray
    """(spots, 3 views, PATCH, PATCH, RGB) bytes."""


def propose(triple: Triple, count: int) -> Proposals:
    motion = motion_map(triple)
    fine = 2 * strongest_spots(motion, count - count // COARSE_SHARE)
    coarse = 8 * strongest_spots(halve(halve(motion)), count // COARSE_SHARE)
    xy, reduction = np.vstack([fine, coarse]), np.repeat([1, 4], [len(fine), len(coarse)])
    return Proposals(xy, reduction, cut_patches(triple, xy, reduction))


def motion_map(triple: Triple) -> np.ndarray:
    """At half size, how much each pixel is brighter, or darker, than in both other views."""
    view, *others = triple
    image, (first, second) = view.images[2], (_aligned(other, view) for other in others)
    brighter, darker = cv2.subtract(image, cv2.max(first, second)), cv2.subtract(cv2.min(first, second), image)
    return cv2.add(cv2.transform(brighter, BRIGHTER), cv2.transform(darker, DARKER))


def strongest_spots(motion: np.ndarray, count: int) -> np.ndarray:
    """The centres of up to `count` local maxima, strongest first."""
    surround = cv2.blur(motion, (SURROUND, SURROUND))
    contrast = cv2.addWeighted(cv2.GaussianBlur(motion, (3, 3), 0), 1, surround, -SURROUND_WEIGHT, 0)
    peaks = np.flatnonzero((contrast >= MIN_CONTRAST) & (contrast == cv2.dilate(contrast, np.ones((7, 7)))))
    peaks = peaks[np.argsort(~contrast.ravel()[peaks], kind="stable")[: 2 * count]]
    xy = np.column_stack(np.divmod(peaks, motion.shape[1])[::-1])
    tied = np.tril(np.abs(xy[:, None] - xy).max(axis=2) <= 3, -1).any(axis=1)
    return xy[~tied][:count] + 0.5


def cut_patches(triple: Triple, xy: np.ndarray, reduction: np.ndarray) -> np.ndarray:
    """The same piece of the scene around each point, from all three views."""
    patches = np.empty((len(xy), 3, PATCH, PATCH, 3), np.uint8)
    for level in np.unique(reduction).tolist():
        spots = np.flatnonzero(reduction == level)
        here = np.column_stack([xy[spots] / level - 0.5, np.ones(len(spots))])
        for slot, view in enumerate(triple):
            centres = here @ triple[0].motion_to(view, level).T if slot else here[:, :2]
            for spot, centre in zip(spots, centres.tolist(), strict=True):
                patches[spot, slot] = cv2.getRectSubPix(view.images[level], (PATCH, PATCH), centre)
    return patches


def _aligned(other: View, view: View) -> np.ndarray:
    image, motion = other.images[2], view.motion_to(other, 2)
    height, width = image.shape[:2]
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    if np.abs(motion @ corners - corners[:2]).max() < STILL:
        return image
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, motion, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
