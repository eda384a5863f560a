"""Pinhole cameras around a court whose net stands at y = 0, with x across it and z up, in metres."""

import math

import numpy as np

from rallyflow.geometry.camera import Camera


def broadcast_camera(width: int = 1280, height: int = 720) -> Camera:
    """Television's view: high behind the near baseline, with the whole court in the picture."""
    return Camera.looking_at((0.0, -31.0, 10.5), (0.0, -2.5, 0.0), 1.2, width, height)


def random_camera(rng: np.random.Generator, width: int = 1280, height: int = 720) -> Camera:
    """Anything from a phone on the ground to the top of the stands, mostly behind the near baseline."""
    kind = rng.choice(["broadcast", "fence", "court", "corner", "side"], p=[0.32, 0.22, 0.27, 0.13, 0.06])
    across, back, up, covered = {
        "broadcast": ((-0.5, 0.5), (22, 42), (4, 15), (13, 24)),
        "fence": ((-1.5, 1.5), (16, 24), (2.4, 6), (10, 20)),
        "court": ((-2.5, 2.5), (14.5, 21), (0.3, 2.4), (7, 16)),
        "corner": ((3, 11), (11, 22), (0.6, 6), (8, 22)),
        "side": ((8, 18), (2, 14), (0.8, 6), (22, 34)),
    }[str(kind)]
    x, y, z = rng.uniform(*across) * rng.choice([-1, 1]), -rng.uniform(*back), rng.uniform(*up)
    target = (rng.normal(0, 0.5), rng.uniform(-6, 2), rng.uniform(0, 1.2))
    # The lens is chosen by how many metres it covers at the near baseline, or at the net from the side.
    subject = (0, 0, 0) if kind == "side" else (0, -11.9, 0)
    focal = max(math.dist((x, y, z), subject) / rng.uniform(*covered), 0.42)
    return Camera.looking_at((x, y, z), target, focal, width, height, roll=rng.normal(0, 0.012))
