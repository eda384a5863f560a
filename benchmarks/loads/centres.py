"""Joint centres from markers, against Plug-in Gait's own and against those found with more of the markers."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from benchmarks.cells import range_of
from benchmarks.loads.laboratory import FOLDER
from benchmarks.registry import Folders, Rows, table
from rallyflow.geometry.vectors import length
from rallyflow.motion.formats.recording import Recording
from rallyflow.motion.reading import find_joints, read_points
from rallyflow.skeletons.joints import SIDES

PLUG_IN_GAIT = {"hip": "FEP", "knee": "FEO", "ankle": "TIO", "shoulder": "HUP", "elbow": "HUO", "wrist": "RAO"}
"""The points in which Plug-in Gait stores each joint's centre."""
OPENCAP = ("opencap_s4_walk.trc", "opencap_s4_squats.trc", "opencap_s4_drop_jump.trc")
WITH_CLUSTERS = (*OPENCAP, "rajagopal_walk.trc", "sprint_JA1Gait35.c3d")
LEFT_OUT = ((OPENCAP, "hjc|elbow_med", ("hip", "elbow")), (WITH_CLUSTERS, "knee|ankle|lepi|lmal", ("knee", "ankle")))
"""Trials, a pattern of the markers that are left out of them, and the joints that then have to be estimated."""

Centres = dict[str, np.ndarray]
"""(frames, 3) millimetres by joint."""


@table(cpu_minutes=0.1)
def centres(folders: Folders) -> Rows:
    """Joint centres from markers, against other estimates of them."""
    walk = read_points(folders.data / FOLDER / "btk_pig_walk.c3d")
    stored = {
        f"{side}_{part}": walk.points[:, walk.names.index(side[0].upper() + label)]
        for side in SIDES
        for part, label in PLUG_IN_GAIT.items()
    }
    with_fewer = []
    for files, without, parts in LEFT_OUT:
        recordings = [read_points(folders.data / FOLDER / name) for name in files]
        with_fewer += _distances([(_centres(each, without), _centres(each)) for each in recordings], parts)
    yield "mm from Plug-in Gait's", "from those of more markers"
    yield range_of(_distances([(_centres(walk), stored)], PLUG_IN_GAIT), ".0f"), range_of(with_fewer, ".0f")


def _centres(recording: Recording, without: str = "$^") -> Centres:
    """The joints in millimetres, found as if the markers whose names match were not there."""
    kept = [index for index, name in enumerate(recording.names) if not re.search(without, name, re.IGNORECASE)]
    names = tuple(recording.names[index] for index in kept)
    found, _ = find_joints(replace(recording, points=recording.points[:, kept], names=names), None)
    return dict(zip(found.names, 1000 * found.units * found.points.swapaxes(0, 1), strict=True))


def _distances(pairs: list[tuple[Centres, Centres]], parts: Iterable[str]) -> list[float]:
    """For each kind of joint, the mean millimetres between the two estimates of all pairs, on both sides."""
    sides = ([f"{side}_{part}" for side in SIDES] for part in parts)
    return [np.mean([np.nanmean(length(a[joint] - b[joint])) for a, b in pairs for joint in both]) for both in sides]
