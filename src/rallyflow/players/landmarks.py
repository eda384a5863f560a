"""One person in one frame: the crop that the pose model is given, and the landmarks and clothes found in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from rallyflow.geometry.boxes import centres, overlap
from rallyflow.skeletons.keypoint_names import (
    BLAZEPOSE_HEIGHT,
    COCO_IN_BLAZEPOSE,
    HEAD,
    HIPS,
    LIMBS,
    SHOULDERS,
    blazepose_indices,
)

CROP_SIDE_BY_HEIGHT = {60: 1.25, 120: 1.45}
"""The side of the pose model's crop in body heights, by the person's height in pixels: tighter for small people."""
CROP_MARGIN = 1.05
"""The least ratio of a pose crop's side to that of the square around the hips that just holds every joint."""
LEAN_SHARE = 0.7
"""The share of the trunk's lean by which the pose model's crop is rotated: the legs stay more upright."""
MIN_TRUNK = 0.2
"""The least upright extent of the trunk, in body heights, used for a crop's rotation. Less is a bend to the camera."""
OCCLUDER_RATIO = 1.3
"""The ratio of two people's sizes in the picture from which the larger is taken to stand in front."""
FITTING_SIDES = (0.7, 1.5)
"""The range of a crop's side over that of the person's ideal crop, in which the pose model gives much the same."""
FITTING_CENTRE = 0.17
"""The distance, in crop sides, from the person's ideal crop within which the pose model gives much the same."""
BOX_STRETCH = 1.06
"""The ratio of a player's body height to their box's height, as they stand a little crouched."""

HEAT_RANGE = (0.1, 0.5)
"""The range of a joint's heat map peak, from that of an empty crop to that of a joint that is plainly seen."""
PRESENCE_WEIGHT = 0.4
"""The share of a pose's confidence that depends on the model's presence output, which is low for small people."""
MIN_CONFIDENCE = 0.2
"""The least confidence of a pose that shows a person. An empty crop lies under it, and most players over 0.4."""

CROWN = 0.05
"""Body heights from the highest joint of the face to the top of the head."""
BOX_MARGINS = np.array([-0.03, -0.02, 0.03, 0.01])
"""The margins from a person's outermost joints to their box, in body heights: left, top, right, bottom."""
SILHOUETTE = (
    (0.17, ("left_ear", "right_ear")),
    (0.10, ("left_ear", "left_shoulder", "right_shoulder", "right_ear")),
    (0.12, ("left_knee", "left_hip", "left_shoulder", "right_hip")),
    (0.12, ("right_knee", "right_hip", "right_shoulder", "left_hip")),
    (0.09, ("left_shoulder", "left_elbow", "left_wrist")),
    (0.09, ("right_shoulder", "right_elbow", "right_wrist")),
    (0.09, ("left_knee", "left_ankle")),
    (0.09, ("right_knee", "right_ankle")),
)
"""Thick lines that cover a body with a margin: each one's width in body heights, and the joints along it."""
MAX_LINE_WIDTH = 4096
"""The thickest line of a person's mask, in pixels. OpenCV refuses very thick ones, which an empty crop can ask for."""


@dataclass(frozen=True)
class Crop:
    """A square of the frame around one person's hips, in pixels: the pose model's input."""

    centre: np.ndarray
    side: float
    lean: float = 0.0
    """Radians clockwise by which the crop is rotated, as the pose model needs the trunk roughly upright."""
    mirrored: bool = False
    """Whether the crop is mirrored. The model is not symmetric, so a mirror image gives a second estimate."""
    occluders: tuple["Landmarks", ...] = ()
    """Nearer people to mask out of the crop, as the pose model poses whoever is most prominent."""

    @classmethod
    def around(cls, box: np.ndarray) -> "Crop":
        """The pose model's crop for the person in a (4,) box."""
        return cls(centres(box), crop_side(BOX_STRETCH * float((box[2:] - box[:2]).max())))

    @property
    def axes(self) -> np.ndarray:
        """(2, 2) matrix from a direction in the crop to that in the frame."""
        cos, sin = np.cos(self.lean), np.sin(self.lean)
        return np.array([[cos, -sin], [sin, cos]]) * (-1 if self.mirrored else 1, 1)

    def fits(self, person: "Landmarks") -> bool:
        """Whether a person found in this crop is so well centred and sized that cropping again gains nothing."""
        fitted = person.crop()
        is_centred = np.hypot(*(fitted.centre - self.centre)) < FITTING_CENTRE * self.side
        return bool(is_centred and FITTING_SIDES[0] < self.side / fitted.side < FITTING_SIDES[1])

    def is_behind(self, box: np.ndarray) -> bool:
        """Whether the person in a box is nearer than this crop's subject, and reaches into it."""
        square = np.concatenate([self.centre - self.side / 2, self.centre + self.side / 2])
        return bool(Crop.around(box).side > OCCLUDER_RATIO * self.side and overlap(box, square) > 0)

    def with_occluders(self, people: Iterable["Landmarks"]) -> "Crop":
        """This crop, set to mask out those of the people who stand in front of its subject."""
        return replace(self, occluders=tuple(person for person in people if self.is_behind(person.box)))


@dataclass(frozen=True)
class Landmarks:
    """The pose model's output for one crop. It gives joints for any crop, so check `confidence` before using them."""

    points: np.ndarray
    """(33, 2) the joints' positions in the frame's pixels, in the order of BLAZEPOSE33."""
    visibility: np.ndarray
    """(33,) the pose model's probability that each joint is in the crop and not hidden."""
    heat: np.ndarray
    """(33,) the peak of each joint's heat map near it, from 0 to 1. It is low for a joint that is only guessed."""
    in_frame: np.ndarray
    """(33,) whether a joint lies inside the picture."""
    world: np.ndarray
    """(33, 3) the joints' 3D positions in metres from the hips' middle; x right, y down, z away."""
    presence: float
    """The pose model's probability that the crop holds a person."""
    colours: np.ndarray
    """(2, 3) the RGB colours of the person's shirt and shorts."""

    @cached_property
    def hips(self) -> np.ndarray:
        """(2,) the point midway between the hips, in pixels."""
        return self.points[HIPS].mean(axis=0)

    @cached_property
    def shoulders(self) -> np.ndarray:
        """(2,) the point midway between the shoulders, in pixels."""
        return self.points[SHOULDERS].mean(axis=0)

    @cached_property
    def height(self) -> float:
        """The body height: pixels that the person would span standing upright here. A lunge does not shrink it."""
        spread_pixels = float(np.linalg.norm(self.points - self.points.mean(axis=0)))
        spread_metres = float(np.linalg.norm(self.world[:, :2] - self.world[:, :2].mean(axis=0)))
        return max(BLAZEPOSE_HEIGHT * spread_pixels / max(spread_metres, 1e-6), 1.0)

    @cached_property
    def confidence(self) -> float:
        """The confidence, 0 to 1, that this is a person: the mean heat of the limbs' joints, half of them in view."""
        in_frame = self.in_frame[LIMBS]
        heat = float(self.heat[LIMBS][in_frame].sum()) / max(int(in_frame.sum()), len(LIMBS) // 2)
        return heat * (1 - PRESENCE_WEIGHT * (1 - self.presence))

    @cached_property
    def box(self) -> np.ndarray:
        """(4,) left, top, right and bottom of the body, in pixels."""
        box = np.concatenate([self.points.min(axis=0), self.points.max(axis=0)])
        box[1] = min(box[1], self.points[HEAD, 1].min() - CROWN * self.height)
        return box + self.height * BOX_MARGINS

    @property
    def keypoints(self) -> np.ndarray:
        """(17, 3) the COCO joints' x and y in pixels, and a confidence that is low for an unseen joint."""
        confidences = self.visibility * np.interp(self.heat, HEAT_RANGE, (0, 1)) * self.in_frame
        return np.column_stack([self.points, confidences])[COCO_IN_BLAZEPOSE]

    def crop(self) -> Crop:
        """The pose model's ideal crop for this person: centred on the hips and rotated with the trunk."""
        holding_side = 2 * CROP_MARGIN * float(np.abs(self.points - self.hips).max())
        right, down = self.shoulders - self.hips
        lean = float(np.arctan2(right, max(-down, MIN_TRUNK * self.height)))
        return Crop(self.hips, max(crop_side(self.height), holding_side), LEAN_SHARE * lean)

    def draw_silhouette(self, mask: np.ndarray, to_mask: np.ndarray, value: int) -> None:
        """Set this person's pixels in a mask. `to_mask` is the (2, 3) affine map from the frame's pixels to its."""
        points = (self.points @ to_mask[:, :2].T + to_mask[:, 2]).round().astype(np.int32)
        height = self.height * np.hypot(*to_mask[0, :2])
        for width, joints in SILHOUETTE:
            thickness = int(np.clip(width * height, 1, MAX_LINE_WIDTH))
            cv2.polylines(mask, [points[blazepose_indices(*joints)]], False, (value,), thickness)


def crop_side(height: float) -> float:
    """The side in pixels of the crop in which a person of this height in pixels is posed best."""
    return height * float(np.interp(height, list(CROP_SIDE_BY_HEIGHT), list(CROP_SIDE_BY_HEIGHT.values())))
