"""Undo the pose model's brief confusions of left and right, which would look like impossibly fast turns."""

import numpy as np

from rallyflow.geometry.boxes import heights
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoints import COCO_JOINTS, JOINTS, KNEES, MIRRORED, SHOULDERS

DOUBT = 1.0
"""Box heights of jump that must be saved for each second in which the model is overruled. A flip saves about 0.3."""
_COCO_MIRRORED = np.array([COCO_JOINTS.index(joint) for joint in MIRRORED[COCO_JOINTS]])


def mend_sides(poses: PlayerPoses, fps: float) -> None:
    """In place. A whole body that is flipped was seen from the wrong side, so its depth is turned round too."""
    assert poses.world is not None
    for slot in range(poses.boxes.shape[1]):
        keypoints, world = poses.keypoints[:, slot], poses.world[:, slot]
        for first_moved, first_judged, depth in ((0, SHOULDERS[0], -1), (KNEES[0], KNEES[0], 1)):
            moved, judged = (np.flatnonzero(np.array(COCO_JOINTS) >= first) for first in (first_moved, first_judged))
            points = keypoints[..., :2] / heights(poses.boxes[:, slot])[:, None, None]
            rows = _flipped_rows(_flip_gains(points[:, judged], points[:, _COCO_MIRRORED[judged]]), DOUBT / fps)[
                :, None
            ]
            keypoints[rows, moved] = keypoints[rows, _COCO_MIRRORED[moved]]
            world[rows, np.arange(first_moved, JOINTS)] = world[rows, MIRRORED[first_moved:]] * (1, 1, depth)


def _flip_gains(points: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """(frames - 1,) by how much the step to the next frame shrinks if one of the two is flipped; 0 across a gap."""
    centres = points.mean(axis=1, keepdims=True)
    points, twins = points - centres, twins - centres
    kept, flipped = (np.linalg.norm(after[1:] - points[:-1], axis=2).mean(axis=1) for after in (points, twins))
    return np.nan_to_num(kept - flipped)


def _flipped_rows(gains: np.ndarray, doubt: float) -> np.ndarray:
    """Viterbi over two states, as read and flipped: each change of state earns its gain, each flipped row costs."""
    kept, flipped, changed = 0.0, -doubt, []
    for gain in gains.tolist():
        changed.append((flipped + gain > kept, kept + gain > flipped))
        kept, flipped = max(kept, flipped + gain), max(flipped, kept + gain) - doubt
    states = [flipped > kept]
    for step in reversed(changed):
        states.append(states[-1] ^ step[states[-1]])
    return np.flatnonzero(states[::-1])
