"""Typical camera positions for filming tennis, as synthetic cameras in court coordinates."""

import math
from typing import NamedTuple

import numpy as np

from rallyflow.geometry.camera import Camera
from rallyflow.tennis import HALF_LENGTH

Range = tuple[float, float]

MIN_FOCAL = 0.42
"""A random camera's shortest focal length, in picture widths: a view of 100 degrees, a phone's widest."""
ROLL_SD = 0.012
"""Standard deviation in radians of a tripod's roll from level."""
NEAR_BASELINE = (0, -round(HALF_LENGTH, 1), 0)
NET = (0, 0, 0)


class Mount(NamedTuple):
    """A kind of camera position, such as on a fence, as the ranges in metres from which random cameras are drawn."""

    share: float
    """The probability that a random synthetic camera is placed in this way, such as on a fence or in a corner."""
    aside: Range
    """The range of the camera's distance in metres from the court's long axis, to either side."""
    back: Range
    """The range of the camera's distance in metres from the net, towards the near end."""
    height: Range
    coverage: Range
    """The range of the width in metres of a random camera's field of view, at the distance of its `subject`."""
    subject: tuple[float, float, float] = NEAR_BASELINE


MOUNTS = {
    "broadcast": Mount(0.32, aside=(-0.5, 0.5), back=(22, 42), height=(4, 15), coverage=(13, 24)),
    "fence": Mount(0.22, aside=(-1.5, 1.5), back=(16, 24), height=(2.4, 6), coverage=(10, 20)),
    "court": Mount(0.27, aside=(-2.5, 2.5), back=(14.5, 21), height=(0.3, 2.4), coverage=(7, 16)),
    "corner": Mount(0.13, aside=(3, 11), back=(11, 22), height=(0.6, 6), coverage=(8, 22)),
    "side": Mount(0.06, aside=(8, 18), back=(2, 14), height=(0.8, 6), coverage=(22, 34), subject=NET),
}


def broadcast_camera(width: int = 1280, height: int = 720) -> Camera:
    """A synthetic broadcast camera: high behind the near baseline, with the whole court in the picture."""
    return Camera.looking_at((0.0, -31.0, 10.5), (0.0, -2.5, 0.0), 1.2, width, height)


def random_camera(rng: np.random.Generator, width: int = 1280, height: int = 720) -> Camera:
    """A random camera, from a phone on the ground to the top of the stands, mostly behind the near baseline."""
    mount = MOUNTS[str(rng.choice(list(MOUNTS), p=[mount.share for mount in MOUNTS.values()]))]
    position = (rng.uniform(*mount.aside) * rng.choice([-1, 1]), -rng.uniform(*mount.back), rng.uniform(*mount.height))
    target = (rng.normal(0, 0.5), rng.uniform(-6, 2), rng.uniform(0, 1.2))
    focal = max(math.dist(position, mount.subject) / rng.uniform(*mount.coverage), MIN_FOCAL)
    return Camera.looking_at(position, target, focal, width, height, roll=rng.normal(0, ROLL_SD))
