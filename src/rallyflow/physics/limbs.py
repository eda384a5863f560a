"""The orientation of the two segments of an arm or a leg."""

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.physics.geometry import LEFT, UP, basis, blend, dot, norm, pitch, ramp, swing, unit

STRAIGHT_SINE, BENT_SINE = 0.1, 0.35
"""A limb bent by under 6 degrees says nothing of its hinge's axis; one bent by over 20 gives it exactly."""


def limb_frames(
    rest: Rotation, upper: np.ndarray, lower: np.ndarray, is_leg: bool, reach: np.ndarray | None = None
) -> tuple[Rotation, Rotation]:
    """Both segments' frames, given their bones, and the frame `rest` from which the limb swings without twisting.

    The far end of the limb lands exactly on `reach`, which by default is where the bones put it.
    """
    reach = upper + lower if reach is None else reach
    axis = swing(rest.apply(-UP), unit(upper)).apply(rest.apply(LEFT))
    bend = np.cross(unit(upper), unit(lower)) * (1 if is_leg else -1)
    # An arm can twist to any side. A knee that points backwards is not a twisted leg, so it bends the wrong way.
    sine = dot(bend, axis) if is_leg else norm(bend)
    axis = blend(axis, unit(bend), ramp(sine, STRAIGHT_SINE, BENT_SINE))
    way = np.where(sine < -BENT_SINE, -1, 1) * (1 if is_leg else -1)

    line = basis(axis, -reach)
    first, second, span = norm(upper), norm(lower), np.maximum(norm(reach), 1e-6)
    return line * pitch(-way * _corner(first, span, second)), line * pitch(way * _corner(second, span, first))


def _corner(side: np.ndarray, other: np.ndarray, opposite: np.ndarray) -> np.ndarray:
    """The angle between two sides of a triangle."""
    return np.arccos(np.clip((side**2 + other**2 - opposite**2) / (2 * side * other), -1, 1))
