"""A motion file's unit of length, up axis and tilt: checked against the body's size and posture, or found from them."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rallyflow.errors import InputError, suggest, warn
from rallyflow.geometry.vectors import Z_AXIS, degrees_between
from rallyflow.motion.anatomy import plumb_line
from rallyflow.motion.motion import Motion
from rallyflow.motion.vertical import find_vertical

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
"""The metres in each unit of length that a sheet may name."""
INCH_M = 0.0254
"""The metres in an inch, which is only ever suggested: a rig in a unit of its own cannot be told from one in inches."""
UP_AXES = {
    "z": np.eye(3),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-z": np.diag([1.0, -1, -1]),
    "x": np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    "-x": np.array([[0.0, -1, 0], [0, 0, 1], [-1, 0, 0]]),
}
"""For each axis that may point up in a motion file, the rotation to Z up. Its last row is the file's up vector."""
RARE_AXES = ("-z", "x", "-x")
"""The axes that seldom point up in a motion file. A body along one of them is more likely lying down."""
POSSIBLE_HEIGHTS_M = (0.7, 2.6)
"""The range of body heights in metres that is accepted when a motion's unit of length is declared."""
USUAL_HEIGHTS_M = (1.1, 2.3)
"""The range of body heights in metres by which an undeclared unit is inferred, too narrow to take inches for cm."""
TYPICAL_HEIGHT_M = 1.7
"""An adult's height in metres, from which an unknown unit is suggested."""
UPRIGHT_DEGREES = 45.0
"""Degrees between the vertical and the line from the feet to the centre of mass, within which a body is on its feet."""
SITTING_DEGREES = 65.0
"""The angle in degrees from a camera's up direction within which a trunk counts as sitting up or standing."""
UPRIGHT_SHARE = 0.1
"""The least share of frames in which a body must be upright along an axis, for that to count as a file's up axis."""
STANDING_SHARE = 0.9
"""The share of frames upright along one axis from which a body never changes posture: it stands or lies throughout."""
NEAR_FLOOR_M = 0.3
"""The most metres that a body's lowest joint may ever be from zero height, for the floor to be through the origin."""
ON_FLOOR_M = 0.15
"""The largest median height in metres of a body's lowest joint on a floor at zero: an ankle's, plus some error."""

CAMERA_DISTANCES_M = (1.0, 30.0)
"""The range of distances in metres from a camera to a person whom it sees whole."""
LEVEL_DEGREES = 2.0
"""The mean lean of a body in degrees within which a motion file's axes count as level, unless they are a camera's."""


class Upright(NamedTuple):
    """The rotation from a motion file's axes to level ones with Z up, and its uncertainty in degrees."""

    rotation: np.ndarray
    """(3, 3) the rotation from a motion file's axes to level ones with Z up."""
    doubt_deg: float = 0.0
    """The uncertainty in degrees of the vertical, after a motion's axes were rotated to Z up."""


def metres_per_unit(path: Path, height: float, declared: str | float | None, stored: float | None = None) -> float:
    """Metres per unit of a motion file: as declared or stored, or else whichever gives the body a human `height`."""
    if isinstance(declared, str) and declared not in UNITS:
        raise InputError(f"{path}: there is no unit '{declared}'. Set units to m, cm, mm, or the metres per unit.")
    candidates = [*([stored] if stored else []), *UNITS.values()]
    found = next((size for size in candidates if USUAL_HEIGHTS_M[0] <= height * size <= USUAL_HEIGHTS_M[1]), None)
    metres = UNITS[declared] if isinstance(declared, str) else declared
    if metres is None:
        metres = found or stored
    if metres is not None and POSSIBLE_HEIGHTS_M[0] <= height * metres <= POSSIBLE_HEIGHTS_M[1]:
        return metres
    if found:
        cure = unit_name(found)
    elif USUAL_HEIGHTS_M[0] <= height * INCH_M <= USUAL_HEIGHTS_M[1]:
        cure = f"the metres per unit, or to in if they are inches, which would make it {height * INCH_M:.2f} m"
    else:
        cure = f"the metres per unit: {TYPICAL_HEIGHT_M / height:.3g} would make it {TYPICAL_HEIGHT_M} m"
    tall = f"{height:.3g} units" if metres is None else f"{_rounded(height * metres)} m"
    raise InputError(f"{path}: the body is {tall} tall. Set units to {cure}.")


def unit_name(metres: float) -> str:
    """The name that a sheet gives a unit of this many metres, such as mm, or else the number."""
    return next((name for name, size in UNITS.items() if size == metres), f"{metres:.5g}")


def turn_to_z_up(path: Path, body: Motion, up: str | None, usual: str | None = None) -> Upright:
    """The rotation from a motion file's axes to Z up, for a `body` in metres. It levels a tilt unless `up` is given."""
    declared = up not in (None, "auto")
    axis = _checked_axis(path, body, str(up)) if declared else _found_axis(path, body, usual)
    rotation, is_camera = UP_AXES[axis], _is_cameras(body, axis)
    body = replace(body, positions=body.positions @ rotation.T)
    if not is_camera and not LEVEL_DEGREES < degrees_between(plumb_line(body).mean(axis=0), Z_AXIS) < UPRIGHT_DEGREES:
        return Upright(rotation)
    vertical = find_vertical(body, is_camera)
    if not vertical.is_tilted:
        return Upright(rotation, is_camera * vertical.doubt_deg)
    tilt = float(degrees_between(vertical.direction, Z_AXIS))
    if declared:
        warn(f"The frame seems tilted by {tilt:.0f} degrees, but is used as declared. Set up to auto to level it.")
        return Upright(rotation, tilt + vertical.doubt_deg)
    warn(
        f"The frame is tilted by {tilt:.0f} degrees, as a camera's is, and was levelled. "
        "A steady lean of the body may have gone with the tilt; declare up to keep the frame as it is."
    )
    from rallyflow.geometry.rotations import rotation_onto_z  # Here, so that a level frame is read without SciPy.

    return Upright(rotation_onto_z(vertical.direction) @ rotation, vertical.doubt_deg)


def _is_cameras(body: Motion, up: str) -> bool:
    """Whether a motion may be in a camera's axes: Y is down, and the body is in view or not on a floor at zero."""
    return up == "-y" and (_is_in_view(body) or not _rests_at_zero(body, up))


def _is_in_view(body: Motion) -> bool:
    """Whether the body is where a camera at the origin, looking along Z, would see it."""
    *across, ahead = np.median(body.joint("pelvis"), axis=0)
    return bool(CAMERA_DISTANCES_M[0] < ahead < CAMERA_DISTANCES_M[1] and np.abs(across).max() < ahead)


def _found_axis(path: Path, body: Motion, usual: str | None) -> str:
    """A motion file's up axis, inferred from how the body stands, or from the floor on which it lies or crawls."""
    axis = _likeliest_axis(body, usual)
    is_world = axis in ("z", "y") and np.median(np.abs(_lowest(body, axis))) < ON_FLOOR_M
    trunk = degrees_between(body.middle("shoulder") - body.middle("hip"), UP_AXES["-y"][2])
    if _is_in_view(body) and not is_world and np.mean(trunk < SITTING_DEGREES) >= UPRIGHT_SHARE:
        return "-y"  # Someone who sits before a camera has their legs along any axis.
    if axis is None:
        raise InputError(f"{path}: the body is not upright along any axis. Set up, or turn the motion so that Z is up.")
    return axis


def _checked_axis(path: Path, body: Motion, up: str) -> str:
    """The up axis that a sheet declares for a motion, refused if the body clearly stands along another."""
    if up not in UP_AXES:
        raise InputError(f"{path}: there is no up axis '{up}'. {suggest(up, [*UP_AXES, 'auto'])}")
    shares = _upright_shares(body)
    best = _likeliest_axis(body, up) or up
    if best == up or shares[up] >= UPRIGHT_SHARE or shares[best] < UPRIGHT_SHARE:
        return up
    if best in RARE_AXES and not _rests_at_zero(body, best):
        warn(f"With up as {up}, the body lies along {best}. If it stands, set up to {best}.")
        return up
    raise InputError(f"{path}: up is {up}, but the body stands along {best}. Set up to {best}.")


def _likeliest_axis(body: Motion, expected: str | None) -> str | None:
    """A motion file's most likely up axis, by the body's posture and a floor at zero; None if nothing shows it.

    A body that lies along an axis looks like one that stands along it. Only where the floor is tells them apart, and
    a body may also stand beside a plane through the origin. So one that never changes its posture is taken to lie only
    if that makes the `expected` axis up.
    """
    shares = _upright_shares(body)
    misses = {axis: float(np.median(np.abs(_lowest(body, axis)))) for axis in UP_AXES}
    upright = [axis for axis in UP_AXES if shares[axis] >= UPRIGHT_SHARE]
    upright.sort(key=lambda axis: (axis in RARE_AXES, -shares[axis]))
    standing = [axis for axis in upright if misses[axis] < ON_FLOOR_M and _lowest(body, axis).min() > -NEAR_FLOOR_M]
    changes = max(shares.values()) < STANDING_SHARE
    if expected and (expected in standing or _rests_at_zero(body, expected)):
        candidates = [expected, *(axis for axis in standing if not changes and axis not in RARE_AXES)]
    else:
        candidates = standing or [axis for axis in UP_AXES if (changes or shares[axis]) and _rests_at_zero(body, axis)]
    return min(candidates, key=misses.__getitem__, default=next(iter(upright), expected))


def _upright_shares(body: Motion) -> dict[str, float]:
    """For each up axis, the share of the frames in which the body stands along it."""
    rising = plumb_line(body)
    return {up: float(np.mean(degrees_between(rising, frame[2]) < UPRIGHT_DEGREES)) for up, frame in UP_AXES.items()}


def _rests_at_zero(body: Motion, up: str) -> bool:
    """Whether the body's lowest point stays on a floor through the origin, with the hips above that floor."""
    hips = body.middle("hip") @ UP_AXES[up][2]
    return bool(np.abs(_lowest(body, up)).max() < NEAR_FLOOR_M and np.median(hips) > NEAR_FLOOR_M / 6)


def _lowest(body: Motion, up: str) -> np.ndarray:
    """(frames,) the coordinate in metres of a body's lowest joint, along a candidate up axis."""
    return (body.positions @ UP_AXES[up][2]).min(axis=1)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
