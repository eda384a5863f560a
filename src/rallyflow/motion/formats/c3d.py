"""C3D files, in which motion capture systems store labelled markers."""

import io
import warnings
from pathlib import Path

import c3d
import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.files import read_bytes
from rallyflow.motion.coordinates import UNITS
from rallyflow.motion.formats.recording import Recording

SIGNATURE = 0x50
"""The second byte of every C3D file."""
MASS_KEYS = ("PROCESSING:BODYMASS", "SUBJECT:WEIGHT", "SUBJECTS:WEIGHT")
"""Where Vicon and others put the person's kilograms."""
RATE_DECIMALS = 4
"""A rate is stored in 32 bits, which make 59.939999 of 59.94."""


class _MarkerReader(c3d.Reader):
    """Passes over the analogue channels. The library refuses a file whose rates, in 32 bits, do not divide evenly."""

    def _check_metadata(self) -> None:
        if self.point_used != self.header.point_count:
            raise ValueError(f"it states both {self.point_used} and {self.header.point_count} points")

    @property
    def analog_used(self) -> int:
        return int(self.header.analog_count)

    @property
    def analog_per_frame(self) -> int:
        return 1

    def get_analog_transform(self) -> tuple[float, float]:
        return 1.0, 0.0


def read_c3d(path: Path) -> Recording:
    """The points by label, with the file's rate and unit, and the person's mass if it has one."""
    content = read_bytes(path)
    if content[1:2] != bytes([SIGNATURE]):
        raise InputError(f"{path}: does not start as a C3D file does. Export it again.")
    try:
        with warnings.catch_warnings(action="ignore"):  # Of parameters that are not needed here.
            reader = _MarkerReader(io.BytesIO(content))
            names = _labels(reader)
            frames = [points[:, :4] for _, points, _ in reader.read_frames()] if names else []
            stated_frames, fps = int(reader.frame_count), round(float(reader.point_rate), RATE_DECIMALS)
            units = reader.get("POINT:UNITS")
            units = UNITS.get(units.string_value.strip(" \0").lower()) if units else None
            mass = next((float(reader.get_float(key)) for key in MASS_KEYS if _is_number(reader.get(key))), None)
    except Exception as error:  # Damage surfaces as any of a dozen errors of the library, of struct and of NumPy.
        raise InputError(f"{path}: is a damaged or cut-off C3D file ({error!s:.80}). Export it again.") from error
    if not frames:
        raise InputError(f"{path}: holds no frame of markers. Export it with its labelled trajectories.")
    if len(frames) < stated_frames - 1:
        warn(f"{path.name} states {stated_frames} frames but holds {len(frames)}. It may have been cut short.")
    samples = np.array(frames, dtype=float)
    points = np.where(samples[..., 3:] < 0, np.nan, samples[..., :3])  # A negative residual marks a hidden marker.
    return Recording(path, points, names, fps, units, usual_up="z", mass=mass)


def _labels(reader: c3d.Reader) -> tuple[str, ...]:
    """A name for each point. A parameter holds 255, so they go on in LABELS2."""
    parameters = (reader.get(f"POINT:LABELS{number}") for number in ("", *range(2, 10)))
    labels = [label.strip(" \0") for each in parameters if each for label in np.ravel(each.string_array).tolist()]
    return tuple([*labels, *[""] * int(reader.point_used)][: reader.point_used])


def _is_number(parameter: c3d.Param | None) -> bool:
    return parameter is not None and len(parameter.bytes) == parameter.bytes_per_element == 4
