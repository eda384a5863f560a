"""Read a JSON file of calibrated cameras: their rotations, positions, intrinsics and lens distortion."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.errors import InputError, near_miss, quoted, warn
from rallyflow.files import read_json
from rallyflow.geometry.camera import Camera
from rallyflow.motion.formats.recording import MAX_COORDINATE

FORMAT = 'Write {"CAMERA ID": {"R": 3 by 3, "T": [x, y, z], "f": [fx, fy], "c": [cx, cy]}, ...}.'
COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
"""The names of the first eight of OpenCV's lens distortion coefficients, in its order."""
MAX_COEFFICIENTS = 14
"""The number of distortion coefficients in OpenCV's fullest lens model."""
KEYS = ("R", "rvec", "T", "t", "K", "f", "c", "fx", "fy", "cx", "cy", "dist", "k", "p", *COEFFICIENTS)
ALIASES = {
    "rotationmatrix": "R",
    "position": "T",
    "tvec": "t",
    **dict.fromkeys(("cameramatrix", "intrinsicmatrix", "mtx"), "K"),
    **dict.fromkeys(("d", "distcoef", "distcoefs", "distcoeff", "distcoeffs", "distortion", "distortions"), "dist"),
    **dict.fromkeys(("distortioncoeffs", "distortioncoefficients"), "dist"),
    "radialdistortion": "k",
    "tangentialdistortion": "p",
}
"""Other programs' names for a camera file's keys, normalised. "translation" is left out: it can mean T or t."""
FREE_KEYS = ("name", "id", "notes", "width", "height", "size", "resolution", "imagesize")
"""The keys of a camera in a calibration file that are ignored without a warning."""
LENS_KEY = re.compile(r"dist(?!an)|radial|tangen|fisheye|^[kp][\dc]$")
"""The pattern of a key for lens distortion. An unknown one is refused, as the rays would be wrong without it."""
MODEL_KEYS = ("model", "cameramodel", "distortionmodel")
OTHER_MODELS = re.compile(r"(?i)fisheye|equidistant|omni|kannala")
"""The pattern of the names of lens models that are refused, such as fisheye: their coefficients are no pinhole's."""
AGREEMENT = 0.01
"""The relative difference allowed between two keys of a camera file that state the same value, for rounding."""

Rig = dict[str, Camera]
"""A camera rig: cameras that were calibrated together, by id."""


def read_rigs(path: Path) -> dict[str, Rig]:
    """Read a JSON calibration file into its camera rigs, by name. A plain file has one rig, named ""."""
    content = read_json(path)
    if not _holds_mappings(content):
        raise InputError(f"{path}: holds no cameras. {FORMAT}")
    rigs = content if all(map(_holds_mappings, content.values())) else {"": content}
    cameras = {
        name: {key: _read_camera(_Fields(f"{path}, camera {key}", fields)) for key, fields in rig.items()}
        for name, rig in rigs.items()
    }
    unused = dict.fromkeys(key for rig in rigs.values() for fields in rig.values() for key in _unused_keys(fields))
    if unused:
        warn(f"{path.name}: not used, of each camera's keys: {quoted(unused)}.")
    return cameras


@dataclass(frozen=True)
class _Fields:
    """One camera's raw keys and values from a calibration file, with its place there for error messages."""

    place: str
    content: dict[str, Any]

    def numbers(self, key: str, *sizes: int) -> dict[str, np.ndarray]:
        """A camera's flattened numbers for one calibration key, under each spelling of it that the file uses."""
        found = {}
        for spelling in (spelling for spelling in self.content if _our_key(spelling) == key):
            try:
                values = np.array(self.content[spelling], dtype=float).ravel()
            except (TypeError, ValueError):
                values = np.array([np.nan])
            if len(values) not in sizes or not (np.abs(values) < MAX_COORDINATE).all():
                raise InputError(f"{self.place}: '{spelling}' is not {' or '.join(map(str, sizes))} numbers. {FORMAT}")
            found[spelling] = values
        return found

    def pair(self, first: str, second: str) -> dict[str, np.ndarray]:
        """Two scalar keys of a camera, such as fx and fy, as one (2,) array by the first; empty if it has neither."""
        found = self.numbers(first, 1) | self.numbers(second, 1)
        if len(found) == 1:
            raise InputError(f"{self.place}: has only one of '{first}' and '{second}'. Give both.")
        return {first: np.r_[found[first], found[second]]} if found else {}

    def agreed(self, key: str, stated: dict[str, np.ndarray]) -> np.ndarray:
        """The value on which a camera's alternative calibration keys agree.

        Raises if they differ, or if none is given.
        """
        if not stated:
            unused = _unused_keys(self.content)
            hint = f" It has {quoted(unused)}, which is not known." if unused else ""
            raise InputError(f"{self.place}: has no '{key}'.{hint} {FORMAT}")
        (first, value), *others = stated.items()
        for other, other_value in others:
            if np.abs(other_value - value).max() > AGREEMENT * np.abs(value).max() + 1e-6:
                raise InputError(f"{self.place}: '{first}' and '{other}' say different things. Keep the right one.")
        return value


def _read_camera(fields: _Fields) -> Camera:
    rotation = _rotation(fields)
    positions = {key: -rotation.T @ translation for key, translation in fields.numbers("t", 3).items()}
    position = fields.agreed("T", positions | fields.numbers("T", 3))
    focal, centre = _intrinsics(fields)
    return Camera(rotation, position, focal, centre, _distortion(fields))


def _rotation(fields: _Fields) -> np.ndarray:
    matrices = {key: values.reshape(3, 3) for key, values in fields.numbers("R", 9).items()}
    for key, vector in fields.numbers("rvec", 3).items():
        import cv2

        matrices[key], _ = cv2.Rodrigues(vector)
    rotation = fields.agreed("R", matrices)
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) or np.linalg.det(rotation) < 0:
        raise InputError(
            f"{fields.place}: 'R' is not a rotation. Give the matrix that turns world axes into the camera's."
        )
    return rotation


def _intrinsics(fields: _Fields) -> tuple[np.ndarray, np.ndarray]:
    """A calibrated camera's (2,) focal lengths and (2,) principal point, in pixels."""
    matrices = {key: values.reshape(3, 3) for key, values in fields.numbers("K", 9).items()}
    for key, matrix in matrices.items():
        if not np.allclose(matrix[2], (0, 0, 1)):
            raise InputError(f"{fields.place}: the last row of '{key}' is not 0, 0, 1. Transpose a MATLAB matrix.")
        if abs(matrix[0, 1]) > AGREEMENT * abs(matrix[0, 0]):
            raise InputError(f"{fields.place}: '{key}' has a skew of {matrix[0, 1]:g}. Calibrate with no skew.")
    focals = {key: matrix.diagonal()[:2] for key, matrix in matrices.items()}
    focals |= {key: np.resize(values, 2) for key, values in fields.numbers("f", 1, 2).items()}
    focal = fields.agreed("f", focals | fields.pair("fx", "fy"))
    if focal.min() <= 0:
        raise InputError(f"{fields.place}: the focal length is {focal.min():g}. Give it in pixels.")
    centres = {key: matrix[:2, 2] for key, matrix in matrices.items()}
    return focal, fields.agreed("c", centres | fields.numbers("c", 2) | fields.pair("cx", "cy"))


def _distortion(fields: _Fields) -> tuple[float, ...]:
    """A camera's distortion as OpenCV's 5 coefficients, or all 14 where a later one is set."""
    for key in _unused_keys(fields.content):
        if _plain(key) in MODEL_KEYS:
            if OTHER_MODELS.search(model := str(fields.content[key])):
                raise InputError(f"{fields.place}: the lens is {model:.40}. Undistort the views, and give a pinhole.")
        elif LENS_KEY.search(_plain(key)) or near_miss(key, ["dist"]):
            raise InputError(
                f"{fields.place}: the key '{key}' is not known. Did you mean 'dist'? "
                "It holds OpenCV's k1, k2, p1, p2, k3; or give 'k' and 'p'."
            )
    radial = [COEFFICIENTS.index(name) for name in ("k1", "k2", "k3")]
    tangential = [COEFFICIENTS.index(name) for name in ("p1", "p2")]
    sources = [
        (fields.numbers("dist", 4, 5, 8, 12, MAX_COEFFICIENTS), list(range(MAX_COEFFICIENTS))),
        (fields.numbers("k", 1, 2, 3), radial),
        (fields.numbers("p", 2), tangential),
        *((fields.numbers(name, 1), [index]) for index, name in enumerate(COEFFICIENTS)),
    ]
    stated: list[dict[str, np.ndarray]] = [{} for _ in range(MAX_COEFFICIENTS)]
    for values_by_key, indices in sources:
        for key, values in values_by_key.items():
            for index, value in zip(indices, values, strict=False):
                stated[index][key] = value
    coefficients = tuple(float(fields.agreed("dist", values)) if values else 0.0 for values in stated)
    return coefficients if any(coefficients[5:]) else coefficients[:5]


def _holds_mappings(content: Any) -> bool:
    return isinstance(content, dict) and bool(content) and all(isinstance(item, dict) for item in content.values())


def _our_key(spelling: str) -> str | None:
    return spelling if spelling in KEYS else ALIASES.get(_plain(spelling))


def _unused_keys(content: dict[str, Any]) -> list[str]:
    return [key for key in content if _our_key(key) is None and _plain(key) not in FREE_KEYS]


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())
