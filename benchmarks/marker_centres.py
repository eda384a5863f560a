"""Joint centres from markers, against Plug-in Gait's own and against those found with more of the markers."""

import argparse
import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.geometry.vectors import length
from rallyflow.motion.formats.recording import Recording
from rallyflow.motion.reading import find_joints, read_points
from rallyflow.motion.segments import fill_from_neighbours
from rallyflow.skeletons.joints import SIDES
from rallyflow.skeletons.landmarks import match_landmarks

PLUG_IN_GAIT = {"hip": "FEP", "knee": "FEO", "ankle": "TIO", "shoulder": "HUP", "elbow": "HUO", "wrist": "RAO"}
"""The points in which that model stores its centres."""
OPENCAP = ("opencap_s4_walk.trc", "opencap_s4_squats.trc", "opencap_s4_drop_jump.trc")
WITH_CLUSTERS = (*OPENCAP, "rajagopal_walk.trc", "sprint_JA1Gait35.c3d")
HIDDEN_S = 0.4

Centres = dict[str, np.ndarray]


def centres(recording: Recording, without: str = "$^") -> Centres:
    """The joints in millimetres, found as if the markers whose names match were not there."""
    names = tuple("" if re.search(without, name, re.IGNORECASE) else name for name in recording.names)
    found, _ = find_joints(replace(recording, names=names), None)
    return dict(zip(found.names, 1000 * found.units * found.points.swapaxes(0, 1), strict=True))


def report(title: str, pairs: list[tuple[Centres, Centres]], parts: tuple[str, ...]) -> None:
    def error(part: str) -> float:
        joints = [f"{side}_{part}" for side in SIDES]
        return np.mean([np.nanmean(length(ours[joint] - theirs[joint])) for ours, theirs in pairs for joint in joints])

    print(f"{title}: {', '.join(f'{part} {error(part):.0f} mm' for part in parts)}")


def report_hidden(recordings: list[Recording]) -> None:
    """Hide each marker in turn, in the middle of its trial."""
    errors = []
    for recording in recordings:
        truth = recording.points * recording.units
        gap = slice(len(truth) // 2, len(truth) // 2 + round(HIDDEN_S * recording.fps))
        for index in {index for points in match_landmarks(recording.names).values() for index in points}:
            holed = truth.copy()
            holed[gap, index] = np.nan
            errors.append(1000 * length(fill_from_neighbours(holed, index)[gap] - truth[gap, index]).mean())
    placed = np.array(errors)[np.isfinite(errors)]
    print(f"Hidden: {len(placed)} of {len(errors)} placed, median {np.median(placed):.0f} mm, worst {placed.max():.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    folder = parser.parse_args().data / "movements" / "forces"
    warnings.simplefilter("ignore")

    walk = read_points(folder / "btk_pig_walk.c3d")
    stored = {
        f"{side}_{part}": walk.points[:, walk.names.index(side[0].upper() + label)]
        for side in SIDES
        for part, label in PLUG_IN_GAIT.items()
    }
    report("Against Plug-in Gait", [(centres(walk), stored)], tuple(PLUG_IN_GAIT))
    for title, files, without, parts in (
        ("No stored hip centre, no medial elbow marker", OPENCAP, "hjc|elbow_med", ("hip", "elbow")),
        ("Clusters only", WITH_CLUSTERS, "knee|ankle|lepi|lmal", ("knee", "ankle")),
    ):
        recordings = [read_points(folder / name) for name in files]
        report(title, [(centres(each, without), centres(each)) for each in recordings], parts)
    report_hidden([read_points(folder / name) for name in WITH_CLUSTERS])


if __name__ == "__main__":
    main()
