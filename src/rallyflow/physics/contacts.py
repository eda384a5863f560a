"""How the simulated body meets the floor: with which parts, how hard, and whether they are under its weight."""

from collections.abc import Iterator
from dataclasses import dataclass

import mujoco
import numpy as np

from rallyflow.physics.body import FEET


@dataclass(frozen=True)
class Contacts:
    points: np.ndarray
    """(contacts, 2): where on the floor they are."""
    forces: np.ndarray
    """(2, 3): the floor's force on the left and the right foot, in newtons."""
    fallen: str
    """A part on the floor that is not a foot, or no text."""


def find_contacts(model: mujoco.MjModel, states: np.ndarray, controls: np.ndarray) -> Iterator[Contacts]:
    """Those that MuJoCo finds in each state."""
    data = mujoco.MjData(model)
    feet = [model.geom(foot).id for foot in FEET]
    for state, control in zip(states, controls, strict=True):
        mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        data.ctrl = control
        mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        fallen = next((model.geom(geom).name for geom in data.contact.geom2.tolist() if geom not in feet), "")
        yield Contacts(data.contact.pos[:, :2].copy(), data.cfrc_ext[model.geom_bodyid[feet], 3:], fallen)


def support_margin(point: np.ndarray, corners: np.ndarray) -> float:
    """How far a 2D point lies inside the convex hull of (corners, 2): negative outside, and -inf with no corner.

    Unlike Qhull, this takes one corner or several in a line, which is how a foot stands on its heel or its edge.
    """
    if len(corners) == 0:
        return -np.inf
    # The signed distance is the least reach of the hull past the point, over all directions. It is found along the
    # normal of an edge or on the way from a corner, so only those directions are tried.
    offsets = corners - point
    edges = (corners[:, None] - corners).reshape(-1, 2)
    directions = np.vstack([edges[:, ::-1] * (1, -1), -offsets, [1, 0]])
    lengths = np.linalg.norm(directions, axis=1)
    return float(((directions @ offsets.T).max(axis=1)[lengths > 0] / lengths[lengths > 0]).min())
