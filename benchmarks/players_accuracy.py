"""Whether each slot holds a player of its end, in frames of videos that the person detector was not trained on."""

import argparse
import json
import warnings
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from players_sheets import READABLE, contact_sheet
from shots_footage import Stages

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.boxes import overlap
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoint_names import COCO17

LABELS = Path(__file__).with_name("players_labels.json")
"""By video and frame, the near and the far players' boxes. Model-labelled: DETR's, chosen and mended by eye."""
MIN_OVERLAP = 0.4
"""The intersection over union from which a slot's box is a labelled player's."""
LIMBS = slice(COCO17.index("left_shoulder"), None)
COLUMNS = ("players", "found", "with joints", "others in a slot")


def count(poses: PlayerPoses, labels: dict[str, list[list[list[int]]]]) -> Counter:
    """The labelled players; those in a slot of their end; those with half their limb joints readable; wrong slots."""
    counts = Counter()
    for frame, ends in labels.items():
        for end, players in enumerate(ends):
            boxes, keypoints = poses.boxes[int(frame), end::2], poses.keypoints[int(frame), end::2]
            is_same = overlap(np.reshape(players, (-1, 1, 4)), boxes) >= MIN_OVERLAP
            is_readable = (keypoints[:, LIMBS, 2] >= READABLE).mean(axis=1) >= 0.5
            wrong = np.isfinite(boxes[:, 0]) & ~is_same.any(axis=0)
            found, readable = is_same.any(axis=1), (is_same & is_readable).any(axis=1)
            counts.update(dict(zip(COLUMNS, (len(players), found.sum(), readable.sum(), wrong.sum()), strict=True)))
    return counts


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sheets", type=Path, help="a folder for each video's contact sheet")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RallyflowWarning)
    row("video", *COLUMNS, "frames with a box, % by slot")
    total = Counter()
    for name, labels in json.loads(LABELS.read_text()).items():
        stages = Stages(options.data / name)
        total.update(counts := count(stages.poses, labels))
        row(name, *map(counts.get, COLUMNS), " / ".join(f"{100 * share:.0f}" for share in stages.poses.coverage))
        if options.sheets:
            options.sheets.mkdir(parents=True, exist_ok=True)
            sheet = contact_sheet(stages.video, stages.poses)
            cv2.imwrite(str(options.sheets / f"{name.replace('/', '_')}.png"), sheet[..., ::-1])
    row("all", *map(total.get, COLUMNS), "")
