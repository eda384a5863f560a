"""The players' poses over a clip: their slots, their arrays, and the correction of left-right flips in them."""

from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Self

import numpy as np

from rallyflow.geometry.boxes import heights
from rallyflow.skeletons.keypoint_names import BLAZEPOSE33, COCO17, COCO_IN_BLAZEPOSE, LEGS, LIMBS, MIRRORED, opposite

SLOTS = ("near", "far", "second near", "second far")
NEAR = SLOTS.index("near")
FAR = SLOTS.index("far")
SECOND_NEAR = SLOTS.index("second near")
SECOND_FAR = SLOTS.index("second far")
SINGLES_SLOTS = 2
"""The number of players' slots in a clip that is not doubles, also where only one player is found."""
SLOT_NAMES = ("near", "far", "near2", "far2")
"""The names of the players' slots, as tables and events files spell them."""
NOBODY = -1
"""The value of `PlayerPoses.person` where a slot is empty."""
MAX_PEOPLE = len(ascii_uppercase)
"""The most people who are told apart in a clip, as each is named by a letter."""

FLIP_PENALTY = 1.0
"""The cost of undoing a left-right flip for one second, in box heights of joint travel. A true flip saves about 0.3."""
MAX_FLIP_PAUSE_S = 0.15
"""Seconds between two poses beyond which a player may really have turned round."""
_COCO_MIRRORED = np.array([COCO17.index(opposite(name)) for name in COCO17])


@dataclass(frozen=True)
class PlayerPoses:
    """The players' poses in each frame; NaN where absent. Slot 0 is near, 1 is far, and 2 and 3 are their partners."""

    keypoints: np.ndarray
    """(frames, players, 17, 3) each joint's x and y in pixels and its confidence, in the order of COCO17."""
    boxes: np.ndarray
    """(frames, players, 4) each player's box: left, top, right, bottom in pixels."""
    first_frame: int = 0
    """The video's frame number of the poses' first row."""
    world: np.ndarray | None = None
    """(frames, players, 33, 3): BlazePose's joints in metres from the hips' middle; x right, y down, z away."""
    time: np.ndarray | None = None
    """(frames,) each frame's time in seconds since the video's first; None for poses from a file that gives none.

    Imported poses may have rows outside their clip. The time of those is NaN, unless their file gives it."""
    person: np.ndarray | None = None
    """(frames, players): who is in a slot, from 0. The number stays with them over a change of ends.

    NOBODY where the slot is empty. None for poses that do not tell people apart.
    """

    @classmethod
    def absent(cls, time: np.ndarray, slots: int, first_frame: int) -> Self:
        """Empty poses, all NaN, for frames at these times, to be filled in."""
        shapes = (len(COCO17), 3), (4,), (len(BLAZEPOSE33), 3)
        keypoints, boxes, world = (np.full((len(time), slots, *shape), np.nan, np.float32) for shape in shapes)
        return cls(keypoints, boxes, first_frame, world, time)

    @property
    def frames(self) -> np.ndarray:
        """(frames,) the video's frame number of each row of the poses."""
        return self.first_frame + np.arange(len(self.boxes))

    def rows(self, frames: np.ndarray) -> "PlayerPoses":
        """A view of the poses in these consecutive frames of the video."""
        rows = slice(frames[0] - self.first_frame, frames[-1] + 1 - self.first_frame)
        arrays = {name: array[rows] for name, array in vars(self).items() if isinstance(array, np.ndarray)}
        return replace(self, first_frame=int(frames[0]), **arrays)

    @property
    def coverage(self) -> np.ndarray:
        """(players,) the share of the frames in which each player has a box."""
        return np.isfinite(self.boxes).all(axis=2).sum(axis=0) / max(len(self.boxes), 1)

    def name(self, frame: int, slot: int) -> str:
        """The name of the player in a slot at a frame: "A", "B" and so on, or else the slot's own name.

        Where the slot is empty, it is whoever has it nearest in time.
        """
        if self.person is None or slot >= self.person.shape[1]:
            return SLOT_NAMES[slot]
        row, people = min(max(frame - self.first_frame, 0), len(self.person) - 1), self.person[:, slot]
        if row < 0 or people[row] == NOBODY:
            rows = np.flatnonzero(people != NOBODY)
            if not len(rows):
                return SLOT_NAMES[slot]
            row = rows[np.abs(rows - row).argmin()]
        return ascii_uppercase[people[row]]


def end_of(slot: int) -> int:
    """The end of the court that a player's slot belongs to: NEAR or FAR."""
    return NEAR if slot in (NEAR, SECOND_NEAR) else FAR


def correct_flips(keypoints: np.ndarray, world: np.ndarray, boxes: np.ndarray, times: np.ndarray) -> None:
    """Undo, in place, the pose model's brief confusions of left and right, which look like impossibly fast turns.

    The arrays are one player's, with a row for each of the rising `times` at which they were posed.
    """
    pauses = np.diff(times)
    penalties = FLIP_PENALTY * np.minimum(np.append(pauses, pauses[-1:] if len(pauses) else 0), MAX_FLIP_PAUSE_S)
    is_close = pauses <= MAX_FLIP_PAUSE_S

    rows = _flipped_rows(is_close * _flip_gains(keypoints, heights(boxes), LIMBS), penalties)
    _swap_sides(keypoints, world, rows, list(range(len(BLAZEPOSE33))))
    world[rows, :, 2] *= -1  # The model took the back for the front, so its depth is turned round too.

    rows = _flipped_rows(is_close * _flip_gains(keypoints, heights(boxes), LEGS), penalties)
    _swap_sides(keypoints, world, rows, LEGS)


def _in_coco(joints: list[int]) -> np.ndarray:
    """The COCO indices of those of BlazePose's joints that COCO has."""
    return np.flatnonzero(np.isin(COCO_IN_BLAZEPOSE, joints))


def _swap_sides(keypoints: np.ndarray, world: np.ndarray, rows: np.ndarray, joints: list[int]) -> None:
    """Swap these of BlazePose's joints with their opposites, in some rows of one player's 2D and 3D arrays."""
    coco = _in_coco(joints)
    keypoints[rows[:, None], coco] = keypoints[rows[:, None], _COCO_MIRRORED[coco]]
    world[rows[:, None], joints] = world[rows[:, None], MIRRORED[joints]]


def _flip_gains(keypoints: np.ndarray, box_heights: np.ndarray, joints: list[int]) -> np.ndarray:
    """(frames - 1,) box heights by which the joints' step to the next frame shrinks if left and right are swapped."""
    coco = _in_coco(joints)
    points = keypoints[..., :2] / box_heights[:, None, None]
    points = points - points[:, coco].mean(axis=1, keepdims=True)
    kept_steps = np.linalg.norm(points[1:, coco] - points[:-1, coco], axis=2)
    flipped_steps = np.linalg.norm(points[1:, _COCO_MIRRORED[coco]] - points[:-1, coco], axis=2)
    return np.nan_to_num(kept_steps.mean(axis=1) - flipped_steps.mean(axis=1))


def _flipped_rows(gains: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """The frames whose pose has left and right swapped, by Viterbi: a switch earns its gain, a swap its penalty."""
    kept = 0.0
    flipped = -float(penalties[0])
    came_by_change = []
    for gain, penalty in zip(gains.tolist(), penalties[1:].tolist(), strict=True):
        unflipping = flipped + gain
        flipping = kept + gain
        came_by_change.append({False: unflipping > kept, True: flipping > flipped})
        kept = max(kept, unflipping)
        flipped = max(flipped, flipping) - penalty
    is_flipped = [flipped > kept]
    for changed in reversed(came_by_change):
        state = is_flipped[-1]
        is_flipped.append(not state if changed[state] else state)
    return np.flatnonzero(is_flipped[::-1])
