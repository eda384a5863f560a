"""The real motions of the public data, and a motion's scores."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.registry import Folders
from rallyflow.comparison.in_memory import score
from rallyflow.files import read_json, write_json
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion
from rallyflow.physics.settings import PhysicsSettings

H36M_FPS = 50
USUAL_JOINTS = [0, 1, 2, 3, 6, 7, 8, 12, 13, 14, 15, 17, 18, 19, 25, 26, 27]
"""The indices of the 17 joints that estimators give, among Human3.6M's 32."""
UPRIGHT = ("h36m", "tennis", "athletic", "forces")
"""The folders whose motions are upright, and on a level floor."""
CLOCK_STARTS_S = {"forces/rajagopal_run_treadmill.trc": 0.23}
"""The time of the first frame of each file whose window is given on the file's own clock."""

Metrics = dict[str, Any]
"""The content of a motion's metrics.json."""


def scores_of(motion: Motion, **settings: Any) -> Metrics:
    """A motion's verdict and scores, under these keys of the config's `physics`."""
    return score(motion, None, PhysicsSettings(**settings), seed=0, threads=1)


def h36m_arrays(data: Path) -> dict[str, np.ndarray]:
    """The plausibility paper's 20 sequences of Human3.6M by name, each (200, 32, 3) in millimetres."""
    return {path.stem: np.load(path) for path in sorted(data.glob("h36m/mocap/*.npy"))}


@cache
def h36m(data: Path) -> dict[str, Motion]:
    """The plausibility paper's 20 sequences of Human3.6M by name."""
    return {path.stem: read_motion(path, fps=H36M_FPS) for path in sorted(data.glob("h36m/mocap/*.npy"))}


def h36m_views(folders: Folders, sequence: str) -> tuple[Path, Path]:
    """The file of a Human3.6M sequence's 2D detections, and a file of its subject's four cameras."""
    subject = sequence.partition("_")[0]
    write_json(
        cameras := folders.work / f"cameras_{subject}.json", read_json(folders.data / "h36m/cameras.json")[subject]
    )
    return folders.data / f"h36m/detections2d/{sequence}.npz", cameras


def h36m_single_views(folders: Folders, sequence: str) -> Iterator[tuple[Path, Path]]:
    """`h36m_views` for each camera alone. Each file of detections is replaced by the next."""
    views, cameras = h36m_views(folders, sequence)
    saved = np.load(views)
    for poses, camera in zip(saved["poses"], saved["cameras"], strict=True):
        np.savez(view := folders.work / "view.npz", poses=poses[None], cameras=[camera])
        yield view, cameras


@cache
def real_motions(data: Path, *folders: str) -> dict[str, Motion]:
    """The motions of these folders by `folder/name`: `h36m`, and the windows that `movements/SOURCES.tsv` gives."""
    motions = {f"h36m/{name}": motion for name, motion in h36m(data).items() if "h36m" in folders}
    for row in pd.read_csv(data / "movements/SOURCES.tsv", sep="\t", dtype=str).itertuples():
        if row.file.startswith(folders) and not row.file.endswith(".mot"):
            start, end = (float(edge) - CLOCK_STARTS_S.get(row.file, 0) for edge in (row.start, row.end))
            units = 0.0254 if "inches" in row.description else None
            name = row.file.rpartition(".")[0]
            motions[name] = read_motion(data / "movements" / row.file, units=units, start=start, end=end)
    return motions
