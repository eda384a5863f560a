"""A file's unit, its up axis and the tilt of its frame: checked against the body, or found from it."""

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
"""For each up axis, the rotation from that coordinate frame to ours. Its last row is that frame's up."""
RARE_AXES = ("-z", "x", "-x")
"""The up axes that files seldom have. A body that lies along one is likelier than a frame in which it is up."""
POSSIBLE_HEIGHTS_M = (0.7, 2.6)
"""The range of heights in metres that a declared unit must give the body."""
USUAL_HEIGHTS_M = (1.1, 2.3)
"""The range of heights in metres that an undeclared unit must give, so that inches are never taken for centimetres."""
TYPICAL_HEIGHT_M = 1.7
"""An adult's height in metres, from which an unknown unit is suggested."""
UPRIGHT_DEGREES = 45.0
"""Degrees between the vertical and the line from the feet to the centre of mass, within which a body is on its feet."""
SITTING_DEGREES = 65.0
"""Degrees between a camera's top and a trunk, within which the person sits up or stands."""
UPRIGHT_SHARE = 0.1
"""A declared axis is believed if the body is on its feet in this share of the frames."""
STANDING_SHARE = 0.9
"""A body that is upright along an axis in this share of the frames stands, or else it never leaves the floor."""
NEAR_FLOOR_M = 0.3
"""Metres from zero within which a body's lowest point may be, on a floor through the origin."""
ON_FLOOR_M = 0.15
"""Metres from zero within which a body's lowest point usually is: an ankle's height, and a calibration's error."""

CAMERA_DISTANCES_M = (1.0, 30.0)
"""The range of distances in metres from a camera to a person whom it sees whole."""
LEVEL_DEGREES = 2.0
"""Degrees from a frame's axis within which the body must stand for a frame that is no camera's to be level."""


class Upright(NamedTuple):
    """How a file's frame is turned into ours."""

    rotation: np.ndarray
    """(3, 3) the rotation from the file's axes to ours, with Z up."""
    doubt_deg: float = 0.0
    """Degrees by which the true vertical may differ from Z after the rotation."""


def metres_per_unit(path: Path, height: float, declared: str | float | None, stored: float | None = None) -> float:
    """The file's unit in metres, given the body's `height` in it, and what the sheet declares and the file stores."""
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
    """The turn from the file's axes to ours, for a `body` in metres. A tilt is undone only if `up` is not declared."""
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
    """Whether the frame may be a camera's: Y is down, and it is no world with its floor at zero and the body aside."""
    return up == "-y" and (_is_in_view(body) or not _rests_at_zero(body, up))


def _is_in_view(body: Motion) -> bool:
    """Whether the body is where a camera at the origin, looking along Z, would see it."""
    *across, ahead = np.median(body.joint("pelvis"), axis=0)
    return bool(CAMERA_DISTANCES_M[0] < ahead < CAMERA_DISTANCES_M[1] and np.abs(across).max() < ahead)


def _found_axis(path: Path, body: Motion, usual: str | None) -> str:
    """The axis along which the body stands, or on whose floor it lies or crawls."""
    axis = _likeliest_axis(body, usual)
    is_world = axis in ("z", "y") and np.median(np.abs(_lowest(body, axis))) < ON_FLOOR_M
    trunk = degrees_between(body.middle("shoulder") - body.middle("hip"), UP_AXES["-y"][2])
    if _is_in_view(body) and not is_world and np.mean(trunk < SITTING_DEGREES) >= UPRIGHT_SHARE:
        return "-y"  # Someone who sits before a camera has their legs along any axis.
    if axis is None:
        raise InputError(f"{path}: the body is not upright along any axis. Set up, or turn the motion so that Z is up.")
    return axis


def _checked_axis(path: Path, body: Motion, up: str) -> str:
    """The declared axis, unless the body clearly stands along another."""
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
    """The up axis, or None if nothing shows it.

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
    """(frames,) the height of the body's lowest joint."""
    return (body.positions @ UP_AXES[up][2]).min(axis=1)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
