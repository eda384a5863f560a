"""A motion as a BVH file, as Blender imports it: metres, Y up, and a rest pose that stands facing +Z."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.biomechanics.dynamics import SEGMENTS
from rallyflow.biomechanics.opensim import TO_Y_UP
from rallyflow.biomechanics.posture import Posture
from rallyflow.geometry.vectors import unit
from rallyflow.skeletons.joints import SIDES

REST = Rotation.from_matrix([[0, 1, 0], [0, 0, 1], [1, 0, 0]])
"""The rotation from a segment's own axes to those of the BVH rest pose."""
LIMBS = {"shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand", "hip": "UpLeg", "knee": "Leg", "ankle": "Foot"}
NAMES = {"pelvis": "Hips", "spine": "Spine", "thorax": "Neck", "head": "Head"} | {
    f"{side}_{part}": side.title() + name for side in SIDES for part, name in (LIMBS | {"ball": "ToeBase"}).items()
}
"""The BVH name of each joint: Mixamo's, which Blender's tools for retargeting know."""
PARENTS = {name: segment.parent for name, segment in SEGMENTS.items()} | {
    "head": "thorax",
    **{f"{side}_wrist": f"{side}_elbow" for side in SIDES},
    **{f"{side}_ball": f"{side}_ankle" for side in SIDES},
}
END_M = 0.07
"""The length in metres of the end bones in an exported BVH file: head, hands and toes."""


def write_bvh(posture: Posture, path: Path) -> None:
    """Write a smoothed motion as a BVH file at its own frame rate, with each bone at its mean length."""
    lines, order = _hierarchy(posture, "pelvis")
    to_file = Rotation.from_matrix(TO_Y_UP)
    channels = [to_file.apply(posture.points["pelvis"])]
    for joint in order:
        parent = posture.orientations[PARENTS[joint]] if PARENTS[joint] else None
        own = posture.orientations.get(joint, parent)
        assert own is not None
        turn = (to_file if parent is None else REST * parent.inv()) * own * REST.inv()
        channels.append(np.unwrap(turn.as_euler("ZXY", degrees=True, suppress_warnings=True), period=360, axis=0))
    header = ["HIERARCHY", *lines, "MOTION", f"Frames: {len(posture.time)}", f"Frame Time: {1 / posture.fps:.9f}"]
    np.savetxt(path, np.hstack(channels), "%.4f", header="\n".join(header), comments="")


def _hierarchy(posture: Posture, joint: str) -> tuple[list[str], list[str]]:
    """The BVH HIERARCHY lines of a joint and its descendants, and those joints' names in the file's order."""
    offset, channels = np.zeros(3), "6 Xposition Yposition Zposition"
    if parent := PARENTS[joint]:
        points = posture.points | {"spine": posture.points["chest"]}
        bone = points[joint] - points[parent]
        offset, channels = REST.apply(posture.orientations[parent].apply(bone, inverse=True).mean(axis=0)), "3"
    inner, order = [_offset(offset), f"CHANNELS {channels} Zrotation Xrotation Yrotation"], [joint]
    for child in (name for name in PARENTS if PARENTS[name] == joint):
        lines, joints = _hierarchy(posture, child)
        inner, order = inner + lines, order + joints
    if order == [joint]:
        along = np.array([0.0, 0, 1]) if joint.endswith("ball") else unit(offset)
        inner += _block("End Site", [_offset(END_M * along)])
    return _block(f"{'JOINT' if parent else 'ROOT'} {NAMES[joint]}", inner), order


def _block(title: str, lines: list[str]) -> list[str]:
    return [title, "{", *(f"\t{line}" for line in lines), "}"]


def _offset(metres: np.ndarray) -> str:
    return "OFFSET " + " ".join(f"{value:z.4f}" for value in metres)
