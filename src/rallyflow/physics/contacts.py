"""How the simulated body meets the floor: with which parts, how hard, and whether they are under its weight."""

from collections.abc import Iterator

import mujoco
import numpy as np

from rallyflow.motion.motion import SIDES

FEET = tuple(f"{side} foot" for side in SIDES)
Touch = tuple[str, np.ndarray, np.ndarray]
"""A body part, the point at which it touches the floor, and the floor's force on it in newtons."""


def replay(model: mujoco.MjModel, states: np.ndarray, controls: np.ndarray) -> Iterator[list[Touch]]:
    """The contacts that MuJoCo finds in each state."""
    data, force = mujoco.MjData(model), np.empty(6)
    for state, control in zip(states, controls, strict=True):
        mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        data.ctrl = control
        mujoco.mj_forward(model, data)
        touches = []
        for index, contact in enumerate(data.contact):
            mujoco.mj_contactForce(model, data, index, force)
            touches.append(
                (model.geom(contact.geom2).name, contact.pos.copy(), force[:3] @ contact.frame.reshape(3, 3))
            )
        yield touches


def fallen_part(touches: list[Touch]) -> str:
    """The first part on the floor that is not a foot, or no text."""
    return next((part for part, _, _ in touches if part not in FEET), "")


def foot_forces(touches: list[Touch]) -> np.ndarray:
    """(2, 3): the floor's force on the left and the right foot."""
    return np.array([sum((force for part, _, force in touches if part == foot), np.zeros(3)) for foot in FEET])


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
