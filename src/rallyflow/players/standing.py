"""Where on the court a person stands. A player is somebody of human height whose feet are on it, or near it."""

import numpy as np

from rallyflow.geometry.camera import Camera
from rallyflow.skeletons.keypoint_names import BLAZEPOSE_HEIGHT
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

PLAY_AREA = np.array([HALF_WIDTH["doubles"], HALF_LENGTH + 3])
"""Metres from the court's middle, across and along, within which players spend most of their time."""
RUN_OFF = np.array([HALF_WIDTH["doubles"] + 3.66, HALF_LENGTH + 6.4])
"""Metres to the walls of a tournament court, where the officials stand. Beyond them nobody plays."""
HEIGHT_SD = 0.2
"""Of the log of a player's height as it is measured: people differ, and the pose model errs."""
GROUND_SD = 0.2
"""Metres by which the lower ankle is off the ground, in a stride, a jump or a rough pose."""
HIPS_HEIGHT = (0.4, 1.5)
"""Metres above the ground between which the middle of a player's moving parts lies."""
_LOG_HEIGHTS = np.linspace(-3, 3, 201) * HEIGHT_SD


def locate(camera: Camera, feet: np.ndarray, height: float) -> tuple[np.ndarray, float]:
    """The (2,) court coordinates of a person, and from 0 to 1 how well a player fits there.

    `feet` is their pixel and `height` their body height in pixels. Each height that they may have puts them at one
    distance along the ray. From a high camera the ground decides between those, and from a low one the usual height.
    """
    ray = camera.rays(feet)
    depths = BLAZEPOSE_HEIGHT * np.exp(_LOG_HEIGHTS) * camera.focal[1] / height
    points = camera.position + np.outer(depths / (ray @ camera.rotation[2]), ray)
    stands = np.exp(-((_LOG_HEIGHTS / HEIGHT_SD) ** 2 + (points[:, 2] / GROUND_SD) ** 2) / 2)
    in_play = ((RUN_OFF - np.abs(points[:, :2])) / (RUN_OFF - PLAY_AREA)).clip(0, 1).prod(axis=1)
    return points[stands.argmax(), :2], float((stands * in_play).max())


def height_range(camera: Camera, hips: np.ndarray) -> tuple[float, float] | None:
    """The least and greatest body height, in pixels, of a player whose hips are at a pixel. None if none can be."""
    ray = camera.rays(hips)
    corners = np.array([[*-RUN_OFF, HIPS_HEIGHT[0]], [*RUN_OFF, HIPS_HEIGHT[1]]])
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = np.sort((corners - camera.position) / ray, axis=0)
        enters, leaves = np.maximum(crossings[0].max(), 0), crossings[1].min()
        least, greatest = BLAZEPOSE_HEIGHT * camera.focal[1] / (ray @ camera.rotation[2] * np.array([leaves, enters]))
    return (float(least), float(greatest)) if enters < leaves else None
