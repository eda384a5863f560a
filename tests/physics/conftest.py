from dataclasses import replace

import numpy as np
import pytest

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.motion import FPS, step_and_swing


def _cleaned(points):
    skeleton = SKELETONS["smpl22"]
    return clean_motion(Motion(skeleton.names, skeleton.select(points), FPS), CleaningSettings())


@pytest.fixture(scope="session")
def walk():
    """The demo's sound motion, cleaned: 100 frames on a floor at zero."""
    return _cleaned(step_and_swing())


@pytest.fixture(scope="session")
def twin():
    return _cleaned(step_and_swing(plausible=False))


@pytest.fixture(scope="session")
def standing(walk):
    """50 frames of its first pose."""
    return replace(walk, positions=np.repeat(walk.positions[:1], 50, axis=0))


@pytest.fixture(scope="session")
def simulate():
    def run(motion, **settings):
        reference = retarget(motion, find_ground(motion), PhysicsSettings(**settings))
        return reference, optimise(reference, PhysicsSettings(**settings))

    return run


@pytest.fixture(scope="session")
def walked(simulate, walk):
    return simulate(walk)


@pytest.fixture(scope="session")
def stood(simulate, standing):
    return simulate(standing)


@pytest.fixture(scope="session")
def toppled(simulate, twin):
    return simulate(twin)
