"""Joint centres from markers, against Plug-in Gait's own and against those found with more of the markers."""

import argparse
import re
import warnings
from dataclasses import replace
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.geometry.vectors import length
from rallyflow.motion.formats.recording import Recording
from rallyflow.motion.reading import find_joints, read_points
from rallyflow.motion.segments import fill_from_neighbours
from rallyflow.skeletons.joints import LIMB_JOINTS, SIDES
from rallyflow.skeletons.landmarks import match_landmarks

PLUG_IN_GAIT = {"hip": "FEP", "knee": "FEO", "ankle": "TIO", "shoulder": "HUP", "elbow": "HUO", "wrist": "RAO"}
"""The points in which that model stores its centres."""
OPENCAP = ("opencap_s4_walk.trc", "opencap_s4_squats.trc", "opencap_s4_drop_jump.trc")
WITH_CLUSTERS = (*OPENCAP, "rajagopal_walk.trc", "sprint_JA1Gait35.c3d")
HIDDEN_S = 0.4
LABORATORIES = {
    "chosen on": [f"movements/forces/{name}" for name in ("btk_pig_walk.c3d", *OPENCAP, "sprint_JA1Gait35.c3d")],
    "held out": [
        "movements/forces/rajagopal_walk.trc",
        "movements/forces/rajagopal_run_treadmill.trc",
        *(f"reported/{name}.c3d" for name in ("qualisys_walk", "tennis_serve", "nexus_repeated_parameter")),
        *(f"reported/{name}.trc" for name in ("cortex_count_a", "sit_to_stand_start")),
    ],
}
PLACES = ("asis", "psis|sacrum", "knee", "ankle", "calcaneus|metatarsal|toe", "acromion|shoulder", "elbow", "wrist")
"""Groups of landmarks whose markers are given unknown names together."""
NEAR_MM = 40

Centres = dict[str, np.ndarray]


def centres(recording: Recording, without: str = "$^") -> Centres:
    """The joints in millimetres, found as if the markers whose names match were not there."""
    kept = [index for index, name in enumerate(recording.names) if not re.search(without, name, re.IGNORECASE)]
    names = tuple(recording.names[index] for index in kept)
    found, _ = find_joints(replace(recording, points=recording.points[:, kept], names=names), None)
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


def report_renamed(title: str, recordings: list[Recording]) -> None:
    """Give unknown names to the markers of each one or two places, on both sides."""
    errors = []
    for recording in recordings:
        truth = centres(recording)
        for places in combinations_with_replacement(PLACES, 2):
            names = list(recording.names)
            while renamed := [at for name, at in match_landmarks(names).items() if re.search("|".join(places), name)]:
                for index in np.concatenate(renamed):
                    names[index] = f"point {index}"
            try:
                found = centres(replace(recording, names=tuple(names)))
                frames = slice(min(len(each["left_hip"]) for each in (found, truth)))
                errors.append(
                    max(np.nanmean(length(found[name][frames] - truth[name][frames])) for name in LIMB_JOINTS)
                )
            except InputError:
                errors.append(np.nan)
    near, read = np.less(errors, NEAR_MM).sum(), np.isfinite(errors).sum()
    print(
        f"Unknown names, {title}: {read} of {len(errors)} read, {near} with every joint within {NEAR_MM} mm. "
        f"The worst joint: median {np.nanmedian(errors):.0f} mm, at most {np.nanmax(errors):.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    folder = data / "movements" / "forces"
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
    for title, files in LABORATORIES.items():
        report_renamed(title, [read_points(data / name) for name in files])


if __name__ == "__main__":
    main()
