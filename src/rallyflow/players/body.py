"""What the pose model is shown, a crop, and what it answers, a body."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rallyflow.geometry.boxes import overlap
from rallyflow.players.clothes import SAME_CLOTHES, colour_distance
from rallyflow.skeletons.keypoints import BONE_WIDTHS, BONES, COCO_JOINTS, HIPS, LIMBS, SHOULDERS, STATURE

SMALL, LARGE = 60, 120
TIGHT, LOOSE = 1.25, 1.45
"""A crop's side in statures, for people of so many pixels. Small, blurred people are read far worse in a loose one."""
NOISE_HEAT, CLEAR_HEAT = 0.1, 0.5
"""A heat map's peak in an empty crop, and that from which the joint is plainly seen."""
PRESENCE_WEIGHT = 0.4
"""The model's own verdict counts for only this much: it denies small, blurred people whose joints it finds well."""
MIN_TRUNK = 0.2
"""Statures. A trunk that looks shorter is bent towards the camera, and its lean in the picture means little."""
LEAN_SHARE = 0.7
"""Of the trunk's lean, that a crop follows: the legs stay more upright."""
NEARER = 1.1
"""Somebody this many times as tall in the picture is in front."""


@dataclass(frozen=True)
class Crop:
    """A square of the frame, centred on the hips, in pixels."""

    centre: np.ndarray
    side: float
    lean: float = 0.0
    """Radians clockwise, by which the square is turned to follow the trunk."""
    mirrored: bool = False
    """The model is not symmetric, so a mirror image is a second opinion."""
    behind: tuple["Body", ...] = ()
    """Nearer people to paint out, since the model reads whoever is most prominent."""

    @property
    def axes(self) -> np.ndarray:
        """(2, 2): takes a direction in the crop to that in the frame."""
        cos, sin = np.cos(self.lean), np.sin(self.lean)
        return np.array([[cos, -sin], [sin, cos]]) * (-1 if self.mirrored else 1, 1)

    def seen_past(self, people: Iterable["Body"]) -> "Crop":
        """This crop with those of the people painted out who are nearer than its subject and reach into it."""
        square = np.concatenate([self.centre - self.side / 2, self.centre + self.side / 2])
        nearer = (body for body in people if side_for(body.stature) > NEARER * self.side)
        return replace(self, behind=tuple(body for body in nearer if overlap(body.box, square) > 0))

    def is_like(self, other: "Crop") -> bool:
        """Whether reading the one after the other would gain nothing."""
        apart = np.hypot(*(self.centre - other.centre))
        return bool(0.75 < self.side / other.side < 1.35 and apart < 0.12 * other.side)


@dataclass(frozen=True)
class Body:
    """The model answers for any crop, so `presence` and `heat` say whether to believe it."""

    points: np.ndarray
    """(33, 2) pixels."""
    visibility: np.ndarray
    """(33,) the model's belief that a joint is in the crop and not hidden."""
    heat: np.ndarray
    """(33,) the peak of a joint's heat map beside it: the evidence in the picture, as against the model's prior."""
    in_frame: np.ndarray
    world: np.ndarray
    """(33, 3) metres from the hips' middle."""
    presence: float
    colours: np.ndarray
    """(2, 3) RGB of the shirt and the shorts."""

    @cached_property
    def hips(self) -> np.ndarray:
        return self.points[HIPS].mean(axis=0)

    @cached_property
    def stature(self) -> float:
        """Pixels that the person would span standing upright here; unlike a box, it does not shrink in a lunge."""
        seen, modelled = (np.linalg.norm(part - part.mean(axis=0)) for part in (self.points, self.world[:, :2]))
        return max(STATURE * float(seen) / max(float(modelled), 1e-6), 1.0)

    @cached_property
    def evidence(self) -> float:
        """From 0 to 1: under 0.3 on lines, lettering and crowds; over 0.4 on most players, however small."""
        shown = self.in_frame[LIMBS]
        heat = float(self.heat[LIMBS][shown].sum()) / max(int(shown.sum()), len(LIMBS) // 2)
        return heat * (1 - PRESENCE_WEIGHT * (1 - self.presence))

    @cached_property
    def box(self) -> np.ndarray:
        """Around the joints, with room for the crown, which is no joint, and for the flesh."""
        corners = np.concatenate([self.points.min(axis=0), self.points.max(axis=0)])
        corners[1] = min(corners[1], self.points[:11, 1].min() - 0.05 * self.stature)
        return corners + self.stature * np.array([-0.03, -0.02, 0.03, 0.01])

    @property
    def keypoints(self) -> np.ndarray:
        """(17, 3) COCO's x, y and confidence, which is low for a joint that the model placed without seeing it."""
        confidence = self.visibility * np.interp(self.heat, (NOISE_HEAT, CLEAR_HEAT), (0, 1)) * self.in_frame
        return np.column_stack([self.points, confidence])[COCO_JOINTS]

    def crop(self, stature: float | None = None) -> Crop:
        """The crop in which to read this body next."""
        span = 2.1 * float(np.abs(self.points - self.hips).max())
        right, down = self.points[SHOULDERS].mean(axis=0) - self.hips
        lean = np.arctan2(right, max(-down, MIN_TRUNK * self.stature))
        return Crop(self.hips, max(side_for(stature or self.stature), span), LEAN_SHARE * float(lean))

    def paint(self, canvas: np.ndarray, to_canvas: np.ndarray, colour: tuple[float, ...]) -> None:
        """Cover this body in an image to which the (2, 3) affine map takes the frame's pixels."""
        bones = (self.points[np.array(BONES)] @ to_canvas[:, :2].T + to_canvas[:, 2]).round().astype(np.int32)
        widths = BONE_WIDTHS * self.stature * np.hypot(*to_canvas[0, :2])
        for (start, end), width in zip(bones, widths.clip(1, 4096).astype(int), strict=True):
            cv2.line(canvas, start, end, colour, width)

    def resembles(self, other: "Body") -> bool:
        """Whether this could be the same person at another time."""
        same_size = 0.8 < self.stature / other.stature < 1.25
        return same_size and bool(colour_distance(self.colours, other.colours) < SAME_CLOTHES)

    def coincides(self, other: "Body") -> bool:
        """Whether two readings are of one person: their trunks lie together and are of a size."""
        trunks = [body.points[SHOULDERS + HIPS].reshape(2, 2, 2).mean(axis=1) for body in (self, other)]
        apart = np.linalg.norm(trunks[0] - trunks[1], axis=1).mean()
        return bool(apart < 0.15 * min(self.stature, other.stature))


Reader = Callable[[np.ndarray, list[Crop]], list[Body]]
"""Reads the bodies in some crops of an image."""


def side_for(stature: float) -> float:
    """Of the crop in which somebody of this height is read best."""
    return stature * float(np.interp(stature, (SMALL, LARGE), (TIGHT, LOOSE)))
