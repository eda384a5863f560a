"""The people detected in one frame who may be players, and the cost of linking them from frame to frame."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rallyflow.geometry.boxes import feet, heights
from rallyflow.geometry.camera import Camera
from rallyflow.players.clothes import OTHER_CLOTHES, SAME_CLOTHES, colour_distance, colours_in_box
from rallyflow.players.detector import MIN_SCORE, detect_people, search_size
from rallyflow.players.landmarks import Landmarks
from rallyflow.players.standing import guess_places, locate
from rallyflow.video.frame import Frame

SURE_SCORE = 0.7
"""The person detector's score from which a box surely holds a person."""
MIN_MERIT = 0.01
"""The least score as a player, from 0 to 1, for a detected person to be tracked."""
TOP_SPEED = 3.5
"""A player's top speed in box heights a second: 6 m/s."""
MAX_SPRINT = 0.9
"""A player's longest sprint, in seconds. A longer gap between detections allows no longer move."""
POSITION_NOISE = 0.35
"""Box heights by which the feet of a person who stands still may differ between two detections."""
HEIGHT_NOISE = 0.45
"""The logarithm of the ratio by which two boxes of one person may differ in height, as between a lunge and a serve."""
SLOW_MOVE_COST = 0.4
"""The cost of a person's move between detections, times its squared share of the longest, so that the nearer wins."""
CLOTHES_COST = 0.5
"""The cost of linking two detections with plainly different clothes. It is low, as a shirt has two sides."""


@dataclass(eq=False)
class Sighting:
    """One detection of a person in one frame, with their box, place and clothes."""

    frame: int
    time: float
    box: np.ndarray
    """(4,) the person's box, in the video's pixels."""
    steady_box: np.ndarray
    """(4,) the person's box with the camera's motion taken out, in the pixels of the first frame after the last cut."""
    place: np.ndarray
    """(2,) where the person stands, in metres: court coordinates, or with no court as `guess_places` gives them."""
    merit: float
    """The detection's score as a player, from 0 to 1: how surely it is a person of a player's size and place."""
    colours: np.ndarray
    """(2, 3) the RGB colours of the detected person's shirt and shorts."""
    poses: dict[int, Landmarks] = field(default_factory=dict)
    """By frame number, the person's joints from this detection until their next."""
    previous: "Sighting | None" = field(default=None, repr=False)
    """The same person's previous detection; None for their first."""


@dataclass(frozen=True)
class View:
    """One frame in which people are detected, with its camera."""

    frame: Frame
    camera: Camera | None
    """The frame's camera in court coordinates; None where there is no court."""
    to_steady: np.ndarray
    """(3, 3) the camera's pan, roll and zoom from this frame to the first of its segment."""

    def people(self) -> list[Sighting]:
        """Detect the people in the frame who may be players."""
        boxes, scores = detect_people(self._image)
        return self.sightings(
            (boxes / self._scale).clip(0, np.tile(self.frame.size, 2)), (scores - MIN_SCORE) / (SURE_SCORE - MIN_SCORE)
        )

    def sightings(self, boxes: np.ndarray, certainties: np.ndarray) -> list[Sighting]:
        """A `Sighting` for each of the (people, 4) boxes that may hold a player. A certainty counts up to 1."""
        is_shown = (boxes[:, 2:] > boxes[:, :2]).all(axis=1)
        boxes, size = boxes[is_shown], self.frame.size
        places, fits = (
            locate(self.camera, boxes, size[1]) if self.camera else guess_places(Camera.uncalibrated(*size), boxes)
        )
        steady_boxes = (boxes.reshape(-1, 2) @ self.to_steady[:2, :2].T + self.to_steady[:2, 2]).reshape(-1, 4)
        merits = (fits * certainties[is_shown].clip(max=1)).tolist()
        return [
            Sighting(self.frame.index, self.frame.time, box, steady, place, merit, self._colours(box))
            for box, steady, place, merit in zip(boxes, steady_boxes, places, merits, strict=True)
            if merit >= MIN_MERIT
        ]

    def _colours(self, box: np.ndarray) -> np.ndarray:
        return colours_in_box(self._image, box * self._scale - 0.5)

    @cached_property
    def _image(self) -> np.ndarray:
        return self.frame.subsampled_rgb(search_size(*self.frame.size))

    @property
    def _scale(self) -> np.ndarray:
        """(4,) the factors from a box in the video's pixels to one in the person detector's."""
        return np.tile(np.divide(self._image.shape[1::-1], self.frame.size), 2)


def link_costs(first: Sequence[Sighting], second: Sequence[Sighting]) -> np.ndarray:
    """(first, second) the cost of taking two detections for one person: under 1 for what a runner can do."""

    def pairs(name: str) -> tuple[np.ndarray, np.ndarray]:
        ones, others = (np.array([getattr(each, name) for each in sightings]) for sightings in (first, second))
        return ones[:, None], others

    boxes, others = pairs("steady_box")
    sizes, other_sizes = (np.maximum(np.abs(heights(each)), 1) for each in (boxes, others))
    distance = np.linalg.norm(feet(boxes) - feet(others), axis=2) / np.sqrt(sizes * other_sizes)
    move = distance / (POSITION_NOISE + TOP_SPEED * np.minimum(np.abs(np.subtract(*pairs("time"))), MAX_SPRINT))
    growth = np.log(other_sizes / sizes) / HEIGHT_NOISE
    change = (colour_distance(*pairs("colours")) - SAME_CLOTHES).clip(0) / (OTHER_CLOTHES - SAME_CLOTHES)
    return move**4 + SLOW_MOVE_COST * move**2 + growth**4 + CLOTHES_COST * change
