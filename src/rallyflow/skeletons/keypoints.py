"""The keypoints of 2D pose models: COCO's 17 and BlazePose's 33. Pairs are left, then right."""

import numpy as np

COCO17 = (
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)

JOINTS = 33
COCO_JOINTS = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
"""Where COCO's 17 keypoints are among BlazePose's joints."""
MIRRORED = np.array([0, 4, 5, 6, 1, 2, 3, *(joint + (1 if joint % 2 else -1) for joint in range(7, JOINTS))])
"""Each joint's twin on the other side."""
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = [11, 12], [13, 14], [15, 16], [23, 24], [25, 26], [27, 28]
LIMBS = SHOULDERS + ELBOWS + WRISTS + HIPS + KNEES + ANKLES
BONES = [(7, 8), (7, 11), (8, 12), (11, 12), (11, 24), (12, 23), (11, 23), (12, 24)]
BONES += [(joint, joint + 2) for joint in HIPS + KNEES + SHOULDERS + ELBOWS]
BONE_WIDTHS = np.repeat([0.17, 0.1, 0.12, 0.09], [1, 3, 6, 6])
"""In statures, with a margin: the head; neck and shoulders; trunk and thighs; shins and arms."""
STATURE = 1.7
"""Metres: the height of the body that the model's 3D joints describe, whoever it looks at."""
