import json
import warnings

import numpy as np
import pytest

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import unit
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.motion import FPS, step_and_swing


@pytest.fixture(autouse=True)
def _no_unexpected_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RallyflowWarning)
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture(scope="session")
def points():
    """(200, 22, 3): the demo's sound motion in SMPL's order."""
    array = step_and_swing()
    array.flags.writeable = False
    return array


@pytest.fixture(scope="session")
def walk(points):
    """The same as a motion."""
    skeleton = SKELETONS["smpl22"]
    return Motion(skeleton.names, skeleton.select(points), FPS)


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes an array, arrays by name, or text to a new file."""

    def write(content, name="walk.npy"):
        path = tmp_path_factory.mktemp("motion") / name
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8", newline="")
        elif isinstance(content, dict):
            path = path.with_suffix(".npz")
            np.savez(path, **content)
        else:
            np.save(path, content)
        return path

    return write


@pytest.fixture(scope="session")
def rig():
    """Four cameras around the walk, with a lens like Human3.6M's."""

    def camera(position):
        ahead = unit(np.array([0.3, 0, 0.9]) - position)
        right = unit(np.cross(ahead, [0, 0, 1]))
        rotation = np.array([right, np.cross(ahead, right), ahead])
        return Camera(rotation, position, np.array([1150.0, 1140]), np.full(2, 500.0), (-0.2, 0.25, 1e-3, -2e-3, 0))

    return [camera(np.array([x, y, 1.6])) for x, y in ((4, 3), (-3, 4), (-4, -3), (3, -4))]


@pytest.fixture(scope="session")
def save_cameras(save):
    """Writes cameras, with the ids "0", "1" and so on, and positions in `units` metres."""

    def write(cameras, units=1.0):
        content = {
            index: {"R": one.rotation, "T": one.position / units, "f": one.focal, "c": one.centre}
            | {"k": (*one.distortion[:2], one.distortion[4]), "p": one.distortion[2:4]}
            for index, one in enumerate(cameras)
        }
        return save(json.dumps(content, default=np.ndarray.tolist), "cameras.json")

    return write
