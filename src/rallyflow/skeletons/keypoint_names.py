"""The keypoints of 2D pose models, COCO's 17 and BlazePose's 33, and groups of BlazePose's by name."""

import numpy as np


def _left_and_right(*parts: str) -> tuple[str, ...]:
    return tuple(f"{side}_{part}" for part in parts for side in ("left", "right"))


COCO17 = ("nose", *_left_and_right("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"))
BLAZEPOSE33 = (
    "nose",
    *("left_eye_inner", "left_eye", "left_eye_outer"),
    *("right_eye_inner", "right_eye", "right_eye_outer"),
    *_left_and_right("ear", "mouth"),
    *_left_and_right("shoulder", "elbow", "wrist", "pinky", "index", "thumb"),
    *_left_and_right("hip", "knee", "ankle", "heel", "foot_index"),
)
BLAZEPOSE_HEIGHT = 1.7
"""The height in metres of the body that BlazePose's 3D joints describe, whatever the person's real height."""


def blazepose_indices(*names: str) -> list[int]:
    """The indices of these joints among BlazePose's 33."""
    return [BLAZEPOSE33.index(name) for name in names]


def opposite(name: str) -> str:
    """The name of the same joint on the body's other side. A joint on the midline is its own opposite."""
    return name.replace("left_", "right_") if name.startswith("left_") else name.replace("right_", "left_")


COCO_IN_BLAZEPOSE = blazepose_indices(*COCO17)
"""The indices of COCO's 17 keypoints among BlazePose's 33."""
MIRRORED = np.array(blazepose_indices(*map(opposite, BLAZEPOSE33)))
"""For each of BlazePose's joints, the index of the same joint on the body's other side."""

# Indices among BlazePose's joints. Each pair is left, then right.
HEAD = list(range(BLAZEPOSE33.index("left_shoulder")))
SHOULDERS = blazepose_indices("left_shoulder", "right_shoulder")
ELBOWS = blazepose_indices("left_elbow", "right_elbow")
WRISTS = blazepose_indices("left_wrist", "right_wrist")
HIPS = blazepose_indices("left_hip", "right_hip")
KNEES = blazepose_indices("left_knee", "right_knee")
ANKLES = blazepose_indices("left_ankle", "right_ankle")
FEET = blazepose_indices("left_heel", "right_heel", "left_foot_index", "right_foot_index")
LIMBS = SHOULDERS + ELBOWS + WRISTS + HIPS + KNEES + ANKLES
LEGS = KNEES + ANKLES + FEET
