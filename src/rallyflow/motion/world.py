"""A file's unit and its up axis: checked against the body, or found from it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, suggest, warn
from rallyflow.geometry.vectors import degrees_between, rotation_onto_z
from rallyflow.motion.anatomy import plumb_line
from rallyflow.motion.levelling import MIN_TILT, frame_tilt
from rallyflow.motion.motion import Motion

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
UP_AXES = {
    "z": np.eye(3),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
}
"""The rotation from each frame to ours. Its last row is that frame's up."""
POSSIBLE_HEIGHTS = (0.7, 2.6)
"""Metres. A declared unit must make the body this tall."""
USUAL_HEIGHTS = (1.1, 2.3)
"""Metres. A unit that nobody declared must make it this tall, so that inches are never taken for centimetres."""
TYPICAL_HEIGHT = 1.7
UPRIGHT = 45.0
"""Degrees between the vertical and the line from the feet to the centre of mass, within which a body is on its feet."""
UPRIGHT_SHARE = 0.1
"""A declared axis is believed if the body is on its feet in this share of the frames."""
NEAR_FLOOR = 0.3
"""Metres."""


def metres_per_unit(path: Path, height: float, declared: str | float | None, stored: float | None = None) -> float:
    """`height` is the body's, in the file's unit."""
    known = [*([stored] if stored else []), *UNITS.values()]
    found = next((unit for unit in known if USUAL_HEIGHTS[0] <= height * unit <= USUAL_HEIGHTS[1]), None)
    if isinstance(declared, str) and declared not in UNITS:
        raise InputError(f"{path}: there is no unit '{declared}'. Set units to m, cm, mm, or the metres per unit.")
    unit = UNITS[declared] if isinstance(declared, str) else declared
    if unit is None:
        unit = found or stored
    if unit is not None and POSSIBLE_HEIGHTS[0] <= height * unit <= POSSIBLE_HEIGHTS[1]:
        return unit
    if found:
        cure = unit_name(found)
    else:
        cure = f"the metres per unit: {TYPICAL_HEIGHT / height:.3g} would make it {TYPICAL_HEIGHT} m"
    size = f"{height:.3g} units" if unit is None else f"{_rounded(height * unit)} m"
    raise InputError(f"{path}: the body is {size} tall. Set units to {cure}.")


def unit_name(metres: float) -> str:
    """A unit as a sheet gives it."""
    return next((name for name, size in UNITS.items() if size == metres), f"{metres:.5g}")


def rotation_to_z_up(path: Path, body: Motion, up: str | None) -> np.ndarray:
    """`body` is in metres, in the file's own axes. A declared axis is exact; otherwise a tilt may be undone."""
    declared = up not in (None, "auto")
    rotation = UP_AXES[_checked_axis(path, body, str(up)) if declared else _found_axis(path, body)]
    vertical = frame_tilt(replace(body, positions=body.positions @ rotation.T), y_down=rotation is UP_AXES["-y"])
    tilt = degrees_between(vertical, np.array([0, 0, 1]))
    if tilt < MIN_TILT:
        return rotation
    if declared:
        warn(f"The frame seems tilted by {tilt:.0f} degrees, but is used as declared. Set up to auto to level it.")
        return rotation
    warn(
        f"The frame is tilted by {tilt:.0f} degrees, as a camera's is, and was levelled. "
        "A steady lean of the body may have gone with the tilt; declare up to keep the frame as it is."
    )
    return rotation_onto_z(vertical) @ rotation


def _found_axis(path: Path, body: Motion) -> str:
    shares = _upright_shares(body)
    best = max(shares, key=shares.__getitem__)
    if shares[best] < UPRIGHT_SHARE:
        raise InputError(
            f"{path}: the body is not upright along z, y or -y. Set up, or turn the motion so that Z is up."
        )
    return best


def _checked_axis(path: Path, body: Motion, up: str) -> str:
    if up not in UP_AXES:
        raise InputError(f"{path}: there is no up axis '{up}'. {suggest(up, [*UP_AXES, 'auto'])}")
    shares = _upright_shares(body)
    best = max(shares, key=shares.__getitem__)
    if shares[up] >= UPRIGHT_SHARE or shares[best] < UPRIGHT_SHARE:
        return up
    # A body that lies along an axis looks like one that stands along it. Only where the floor is tells them apart.
    if _rests_at_zero(body, up) and not _rests_at_zero(body, best):
        return up
    raise InputError(f"{path}: up is {up}, but the body stands along {best}. Set up to {best}.")


def _upright_shares(body: Motion) -> dict[str, float]:
    rising = plumb_line(body)
    return {up: float(np.mean(degrees_between(rising, frame[2]) < UPRIGHT)) for up, frame in UP_AXES.items()}


def _rests_at_zero(body: Motion, up: str) -> bool:
    """Whether the body's lowest point stays on a floor through the origin, with the hips above that floor."""
    lowest = (body.positions @ UP_AXES[up][2]).min(axis=1)
    hips = body.middle("hip") @ UP_AXES[up][2]
    return bool(np.abs(lowest).max() < NEAR_FLOOR and hips.min() > NEAR_FLOOR / 6)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
