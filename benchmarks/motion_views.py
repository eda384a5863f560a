"""Triangulation and placement on Human3.6M: errors against motion capture, and time against a plain DLT."""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from rallyflow.files import read_json, write_json
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.cameras import read_rigs
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion

FPS = 50
MISALIGNED = "S9_Waiting_1"
"""Its motion capture lies 19 cm from where all four cameras see the person."""


def dlt(views: Path, cameras: Path) -> Motion:
    """The textbook linear triangulation of all views, with the lens undone: the baseline for time."""
    saved, rig = np.load(views), read_rigs(cameras)[""]
    rows = []
    for key, pixels in zip(saved["cameras"], saved["poses"], strict=True):
        camera = rig[str(key)]
        matrix = np.c_[camera.rotation, -camera.rotation @ camera.position / 1000]
        local = camera.rays(pixels) @ camera.rotation.T
        rows += [local[..., axis, None] / local[..., 2:] * matrix[2] - matrix[axis] for axis in (0, 1)]
    points = np.linalg.svd(np.stack(rows, axis=-2), full_matrices=False)[2][..., -1, :]
    np.save(cameras.with_name("dlt.npy"), points[..., :3] / points[..., 3:])
    return read_motion(cameras.with_name("dlt.npy"), "mpii16", FPS)


def placed(mocap: Path, views: Path, cameras: Path) -> Motion:
    """The true poses, relative to their pelvis and in the first camera's axes, placed by that camera's detections."""
    saved, truth, folder = np.load(views), np.load(mocap), cameras.parent
    np.save(folder / "poses.npy", (truth - truth[:, :1]) @ read_rigs(cameras)[""][str(saved["cameras"][0])].rotation.T)
    np.savez(folder / "view.npz", poses=saved["poses"][:1], cameras=saved["cameras"][:1])
    return motion_from_views(folder / "view.npz", cameras, folder / "poses.npy", fps=FPS)


def score(h36m: Path, mocap: Path, cameras: Path) -> list[dict]:
    views, subject = h36m / "detections2d" / f"{mocap.stem}.npz", mocap.stem.partition("_")[0]
    write_json(cameras, read_json(h36m / "cameras.json")[subject])
    methods = {
        "given": lambda: read_motion(h36m / "triangulated" / mocap.name, fps=FPS),
        "dlt": lambda: dlt(views, cameras),
        "triangulated": lambda: motion_from_views(views, h36m / "cameras.json", fps=FPS),
        "placed": lambda: placed(mocap, views, cameras),
    }
    truth, rows = read_motion(mocap, fps=FPS), []
    for method, make in methods.items():
        started = time.process_time()
        motion = make()
        labels = {"method": method, "subject": subject, "sequence": mocap.stem, "cpu_s": time.process_time() - started}
        rows.append(labels | pose_errors(motion, truth, cameras))
    return rows


def cost(h36m: Path, folder: Path, repeats: int) -> np.ndarray:
    """CPU seconds and peak megabytes for a sequence played forth and back `repeats` times."""
    saved = np.load(h36m / "detections2d" / "S9_Photo_1.npz")
    poses = np.concatenate([saved["poses"], saved["poses"][:, ::-1]] * repeats, axis=1)
    np.savez(folder / "long.npz", poses=poses, cameras=saved["cameras"])
    tracemalloc.start()
    started = time.process_time()
    motion_from_views(folder / "long.npz", h36m / "cameras.json", fps=FPS)
    used = time.process_time() - started, tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return np.array(used)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    h36m = parser.parse_args().data / "h36m"
    with tempfile.TemporaryDirectory() as scratch:
        cameras = Path(scratch) / "cameras.json"
        table = pd.DataFrame([row for path in sorted(h36m.glob("mocap/*.npy")) for row in score(h36m, path, cameras)])
        short, long = (cost(h36m, Path(scratch), repeats) for repeats in (2, 20))
    parts = {"All": table, "S9": table[table.subject == "S9"], f"Not {MISALIGNED}": table[table.sequence != MISALIGNED]}
    for title, part in parts.items():
        print(title, part.groupby("method", sort=False).mean(numeric_only=True).round(2), sep="\n", end="\n\n")
    seconds = table.groupby("method").cpu_s.sum()
    print(f"Triangulation takes {seconds['triangulated'] / seconds['dlt']:.1f} times the time of the DLT.")
    print(f"8,000 frames: {long[0]:.1f} CPU-s and {long[1]:.0f} MB; {(long / short).round(1)} times those of 800.")


if __name__ == "__main__":
    main()
