"""Biovision hierarchy files: a skeleton, and the angles of its joints in each frame."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bvhio
import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_text
from rallyflow.geometry.vectors import rotation_about
from rallyflow.motion.recording import Recording

CHANNEL = re.compile(r"(?i)[xyz](position|rotation|scale)")
"""Scales are passed over: a body keeps its size."""
CMU_JOINTS = {"LHipJoint", "RHipJoint", "LowerBack"}
CMU_UNIT = 0.0254 / 0.45
"""Metres. Conversions of the CMU database, which these joints give away, keep its unit of 1/0.45 inch."""
REST_POSE_JUMP = 10.0
"""A first frame this many times further from the second than the next frames are from each other is a rest pose."""
REST_POSE_SHARE = 0.03
"""It must also be this far, in body lengths, so that the start of a motion from stillness is not taken for one."""


def read_bvh(path: Path) -> Recording:
    parts = re.split(r"(?m)(^[ \t]*Frame Time:.*\n)", read_text(path), maxsplit=1)
    if len(parts) != 3:
        raise InputError(f"{path}: has no 'Frame Time:' line, so it is cut short or is no BVH file. Export it again.")
    header = _read_header(path, parts[0] + parts[1])
    channels = [channel for joint, _, _ in header.Root.layout() for channel in joint.Channels]
    if unknown := [channel for channel in channels if not CHANNEL.fullmatch(channel)]:
        raise InputError(f"{path}: has the unknown channel {unknown[0]!r}. Export positions and rotations only.")
    values = _read_values(path, parts[2], header.FrameCount, len(channels))
    origin, unturned = np.zeros((len(values), 3)), np.eye(3)[None]
    names, positions = zip(*_place(header.Root, iter(values.T), origin, unturned), strict=True)
    points = np.stack(positions, axis=1)
    units = CMU_UNIT if CMU_JOINTS.issubset(names) else None
    return Recording(path, points, names, _rate(header.FrameTime), units, first_frame=int(_starts_at_rest(points)))


def _read_header(path: Path, text: str) -> bvhio.BvhContainer:
    # bvhio takes only a path, and never returns from a file that has fewer frames than it states.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "header.bvh"
        copy.write_text(_one_token_names(text), encoding="ascii", errors="replace")
        try:
            return bvhio.readAsBvh(str(copy), loadKeyFrames=False)
        except (SyntaxError, IndexError) as error:
            raise InputError(f"{path}: its hierarchy cannot be read ({error.args[0]}). Export it again.") from error


def _one_token_names(header: str) -> str:
    """bvhio wants each brace on its own line, and cuts a name such as "Bip01 L Thigh" at its first space."""
    header = re.sub(r"[{}]", r"\n\g<0>\n", header)
    return re.sub(r"(?m)^\s*(ROOT|JOINT)\s+(.+)", lambda line: f"{line[1]} {'_'.join(line[2].split())}", header)


def _read_values(path: Path, text: str, frames: int, channels: int) -> np.ndarray:
    try:
        values = np.array(text.split(), dtype=float)
    except ValueError as error:
        raise InputError(f"{path}: its frames cannot be read ({error}). Export it again.") from error
    if not values.size or values.size != frames * channels:
        raise InputError(
            f"{path}: states {frames} frames of {channels} values, but holds {values.size / max(channels, 1):g}. "
            "Export it again, or mend its 'Frames:' line."
        )
    return values.reshape(frames, channels)


def _place(
    joint: bvhio.BvhJoint, columns: Iterator[np.ndarray], origin: np.ndarray, parent: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Forward kinematics of all frames at once: the name and path of a joint and of all below it."""
    offset = np.tile(np.array(joint.Offset, dtype=float), (len(origin), 1))
    rotation = parent
    for channel in joint.Channels:
        axis, column = "xyz".find(channel[0].lower()), next(columns)
        if channel.lower().endswith("position"):
            offset[:, axis] = column
        elif channel.lower().endswith("rotation"):
            rotation = rotation @ rotation_about(np.eye(3)[axis], np.radians(column))
    position = origin + (parent @ offset[..., None])[..., 0]
    yield joint.Name, position
    for child in joint.Children:
        yield from _place(child, columns, position, rotation)
    if not joint.Children and any(joint.EndSite):
        yield f"{joint.Name}_end", position + rotation @ np.array(joint.EndSite, dtype=float)


def _rate(frame_time: float) -> float:
    """Frame times are written to a few decimals: 0.008333 means 120, while 0.033367 stays 29.97."""
    fps = 1 / frame_time if frame_time > 0 else 0.0
    return float(round(fps)) if abs(fps - round(fps)) < 2e-4 * fps else fps


def _starts_at_rest(points: np.ndarray) -> bool:
    steps = np.linalg.norm(np.diff(points[:7], axis=0), axis=2).mean(axis=1)
    if len(steps) < 2:
        return False
    body_length = np.ptp(points[1], axis=0).max()
    return bool(steps[0] > max(REST_POSE_JUMP * np.median(steps[1:]), REST_POSE_SHARE * body_length))
