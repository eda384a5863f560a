"""Biovision hierarchy files: a skeleton, and the angles of its joints in each frame."""

import re
import tempfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate
from pathlib import Path

import bvhio
import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.files import read_text
from rallyflow.geometry.vectors import length
from rallyflow.motion.formats.recording import MAX_FPS, Recording, check_magnitude

CHANNEL = re.compile(r"(?i)[xyz](position|rotation|scale)")
"""The pattern of a BVH channel's name. Scale channels are passed over: a body keeps its size."""
MAX_DEPTH = 100
"""The deepest nesting of joints in a BVH file. A fingertip lies about 15 deep, and the parser recurses."""
CMU_JOINTS = {"LHipJoint", "RHipJoint", "LowerBack"}
"""The joint names that identify a BVH file as a conversion of the CMU motion capture database."""
CMU_UNIT_M = 0.0254 / 0.45
"""The metres in a unit of the CMU database, 1/0.45 inch, which its BVH conversions keep."""
USUAL_RATES = (10, 12, 15, 20, 24, 25, 30, 40, 48, 50, 60, 72, 80, 90, 100, 120, 150, 180, 200, 240, 250, 300, 360, 480)
"""Common frame rates, to one of which a BVH file's rounded frame time is snapped."""
ROUNDING_SHARES = (2e-4, 0.12)
"""The least and greatest relative rounding error assumed of a BVH frame time: that of six decimals, and of 0.03."""
REST_POSE_JUMP = 10.0
"""The ratio of a BVH file's first frame-to-frame movement to the next ones, above which frame 0 is a rest pose."""
REST_POSE_SHARE = 0.03
"""The least movement after a BVH file's first frame, in body lengths, for that frame to count as a rest pose."""
MAX_BLEND_S = 0.1
"""The most seconds over which an exporter's filter blends a BVH file's rest pose into the motion, as Daz's does."""
BLEND_JUMP = 1.5
"""The least ratio of joints' speed while a BVH rest pose blends into the motion to their speed afterwards."""
REST_ANGLE_SHARE = 0.5
"""The largest sum of joint angles in a BVH file's blended rest pose, as a share of that in the motion after it."""


def read_bvh(path: Path) -> Recording:
    """Read a BVH file into the position of every joint and end site in each frame, in the file's unit."""
    parts = re.split(r"(?im)^[ \t]*Frame[ \t]*Time[ \t]*:(.*)\n", read_text(path), maxsplit=1)
    if len(parts) != 3:
        raise InputError(f"{path}: has no 'Frame Time:' line, so it is cut short or is no BVH file. Export it again.")
    hierarchy, frame_time, body = parts
    hierarchy = re.sub(r"(?im)^[ \t]*Frames[ \t]*:", "Frames: ", hierarchy)
    header = _read_header(path, f"{hierarchy}Frame Time: {frame_time}\n")
    channels = _channels(path, header.Root)
    values = _read_values(path, body, header.FrameCount, len(channels))
    origin = np.zeros((len(values), 3))
    names, paths = zip(*_forward_kinematics(header.Root, iter(values.T), origin, np.eye(3)[None]), strict=True)
    points = np.stack(paths, axis=1)
    units = CMU_UNIT_M if CMU_JOINTS.issubset(names) else None
    fps, bounds = _rate(frame_time.split()[0])
    is_angle = [index >= len(header.Root.Channels) and "rotation" in name for index, name in enumerate(channels)]
    first_frame = _frames_at_rest(points, values[:, is_angle], fps)
    return Recording(
        path, points, names, fps, units, first_frame=first_frame, usual_up="y", frame_time=bounds, is_rig=True
    )


def _read_header(path: Path, text: str) -> bvhio.BvhContainer:
    depth = max(accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", text)), default=0)
    if depth > MAX_DEPTH:
        raise InputError(f"{path}: its joints are nested {depth:,} deep, which no body's are. Export it again.")
    # bvhio wants each brace on its own line, and cuts a name such as "Bip01 L Thigh" at its first space.
    text = re.sub(r"[{}]", r"\n\g<0>\n", text)
    text = re.sub(r"(?m)^[ \t]*(ROOT|JOINT)\s+(.+)", lambda line: f"{line[1]} {'_'.join(line[2].split())}", text)
    # bvhio takes only a path, and never returns from reading past a file's end. So it gets the header alone, and a
    # last line at which to fail.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "header.bvh"
        copy.write_text(f"{text}END\n", encoding="ascii", errors="replace")
        try:
            return bvhio.readAsBvh(str(copy), loadKeyFrames=False)
        except (SyntaxError, IndexError, ValueError) as error:
            raise InputError(f"{path}: its hierarchy cannot be read ({error.args[0]}). Export it again.") from error


def _channels(path: Path, root: bvhio.BvhJoint) -> list[str]:
    """The names of a BVH file's channels, in order and in lower case. Refuses an unknown channel or a bad offset."""
    joints = [joint for joint, _, _ in root.layout()]
    for joint in joints:
        if unknown := [channel for channel in joint.Channels if not CHANNEL.fullmatch(channel)]:
            raise InputError(
                f"{path}: has the unknown channel {unknown[0]!r:.40}. Export positions and rotations only."
            )
        if not np.isfinite([*joint.Offset, *joint.EndSite]).all():
            raise InputError(f"{path}: an OFFSET of the joint {joint.Name} is not three usable numbers. Mend it.")
    return [channel.lower() for joint in joints for channel in joint.Channels]


def _read_values(path: Path, text: str, frames: int, channels: int) -> np.ndarray:
    """(frames, channels) a BVH file's values, with NaN where missing.

    Whole rows past the stated count are frames too.
    """
    try:
        values = np.array(text.split(), dtype=float)
    except ValueError as error:
        raise InputError(f"{path}: its frames cannot be read ({error!s:.100}). Export it again.") from error
    rows = sum(1 for line in text.splitlines() if line.strip())
    if rows > frames and values.size == rows * channels:
        warn(f"{path.name} states {frames} frames but holds {rows}. All of them are used.")
        frames = rows
    if not values.size or values.size != frames * channels:
        raise InputError(
            f"{path}: states {frames!s:.20} frames of {channels} values, but holds "
            f"{values.size / max(channels, 1):g}. Export it again, or mend its 'Frames:' line."
        )
    values = values.reshape(frames, channels)
    check_magnitude(path, values)
    return np.where(np.isfinite(values), values, np.nan)


def _forward_kinematics(
    joint: bvhio.BvhJoint, columns: Iterator[np.ndarray], origin: np.ndarray, parent: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Forward kinematics: the name and the (frames, 3) path of a BVH joint and of each of its descendants."""
    from rallyflow.geometry.rotations import rotation_about  # Here, so that other formats are read without SciPy.

    offset = np.tile(np.array(joint.Offset, dtype=float), (len(origin), 1))
    orientation = parent
    for channel in map(str.lower, joint.Channels):
        axis = "xyz".index(channel[0])
        column = next(columns)
        if channel.endswith("position"):
            offset[:, axis] = column
        elif channel.endswith("rotation"):
            orientation = orientation @ rotation_about(np.eye(3)[axis], np.radians(column)).as_matrix()
    position = origin + (parent @ offset[..., None])[..., 0]
    yield joint.Name, position
    for child in joint.Children:
        yield from _forward_kinematics(child, columns, position, orientation)
    if not joint.Children and any(joint.EndSite):
        yield f"{joint.Name}_end", position + orientation @ np.array(joint.EndSite, dtype=float)


def _rate(frame_time: str) -> tuple[float, tuple[float, float]]:
    """The frame rate meant by a BVH frame time, such as 120 by 0.008, and the range of seconds that round to it."""
    seconds = float(frame_time)
    fps = 1 / seconds if seconds > 0 else 0.0
    if not 0 < fps < 2 * MAX_FPS:
        return fps, (seconds, seconds)
    last_place = 10.0 ** int(Decimal(frame_time).as_tuple().exponent)
    slack = float(np.clip(last_place, *seconds * np.array(ROUNDING_SHARES)))
    rates = (*sorted(USUAL_RATES, key=lambda rate: abs(rate - fps)), max(round(fps), 1))
    return next((float(rate) for rate in rates if abs(1 / rate - seconds) < slack), fps), (
        seconds - slack,
        seconds + slack,
    )


def _frames_at_rest(points: np.ndarray, angles: np.ndarray, fps: float) -> int:
    """The number of frames that an exporter put before a BVH file's motion: a T-pose, and those blended with it.

    `angles` is (frames, channels): the rotations of all joints but the root.
    """
    window = max(3, round(min(fps, MAX_FPS) * MAX_BLEND_S))
    steps = length(np.diff(points[: 2 * window + 1], axis=0)).mean(axis=1)
    if len(steps) < 2 or not steps[0] > REST_POSE_SHARE * np.ptp(points[1], axis=0).max():
        return 0
    if len(steps) > window:
        blended = int(np.argmin(steps[: window + 1] > max(BLEND_JUMP * np.median(steps[window:]), steps[0] / 10)))
        if blended > 1 and np.abs(angles[0]).sum() < REST_ANGLE_SHARE * np.abs(angles[blended]).sum():
            return blended + blended // 2  # The filter overshoots, and swings back for half as long again.
    return int(steps[0] > REST_POSE_JUMP * np.median(steps[1:6]))
