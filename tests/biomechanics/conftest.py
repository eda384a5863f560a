from dataclasses import replace

import numpy as np
import pytest

from rallyflow.biomechanics.analysis import analyse
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.motion import FPS, step_and_swing


@pytest.fixture(scope="session")
def as_motion():
    skeleton = SKELETONS["smpl22"]
    return lambda points: Motion(skeleton.names, skeleton.select(points), FPS, start_s=10.0)


@pytest.fixture(scope="session")
def walk(as_motion):
    """Five steps along X and a forehand, on a clock that starts at 10 s."""
    return as_motion(step_and_swing(steps=5))


@pytest.fixture(scope="session")
def standing():
    """60 frames of someone who stands upright with hanging arms, facing along X."""
    heights = {"hip": 0.92, "knee": 0.49, "ankle": 0.07, "shoulder": 1.43, "elbow": 1.14, "wrist": 0.89}
    pose = {"pelvis": (0, 0, 0.92), "thorax": (0, 0, 1.43), "head": (0, 0, 1.6)}
    for side, out in (("left", 1), ("right", -1)):
        pose |= {
            f"{side}_{part}": (0, out * (0.09 if at < 3 else 0.18), z) for at, (part, z) in enumerate(heights.items())
        }
        pose[f"{side}_toe"] = (0.13, out * 0.09, 0.02)
    return Motion(tuple(pose), np.tile(list(pose.values()), (60, 1, 1)), FPS)


@pytest.fixture(scope="session")
def analysed():
    return lambda motion, mass=None, plates=None: analyse(motion, find_ground(motion), mass, plates)


@pytest.fixture(scope="session")
def walked(analysed, walk):
    return analysed(walk, 70)


@pytest.fixture(scope="session")
def moved():
    """The motion with some joints on other (frames, 3) paths."""

    def move(motion, **paths):
        return replace(motion, positions=np.stack([paths.get(name, motion.joint(name)) for name in motion.joints], 1))

    return move
