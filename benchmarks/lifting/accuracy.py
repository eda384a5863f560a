"""Triangulation and lifting against motion capture. The plausibility paper's table has more of Human3.6M."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.motions import H36M_FPS, h36m, h36m_views
from benchmarks.registry import Folders, Rows, table
from rallyflow.geometry.camera import Camera
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.cameras import read_rigs
from rallyflow.motion.lifting.one_view import lift_view
from rallyflow.motion.lifting.windows import FPS
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import Declared, read_motion
from rallyflow.motion.views import MIN_CONFIDENCE, Views
from rallyflow.skeletons.joints import CORE_JOINTS
from rallyflow.training.lifter.detector_noise import DetectorNoise
from rallyflow.training.lifter.recordings import VALIDATION, read_mocap

FRAMES = 100
"""The frames of a stretch of tennis: 4 s."""


@table(cpu_minutes=0.3)
def accuracy(folders: Folders) -> Rows:
    """Triangulation on Human3.6M's S9, and one simulated camera on tennis."""
    errors = {"S9, four cameras": [], "the same, by linear triangulation": []}
    for name, truth in h36m(folders.data).items():
        if name.startswith("S9"):
            files = h36m_views(folders, name)
            for rows, motion in zip(
                errors.values(), (motion_from_views(*files, fps=H36M_FPS), _linear(*files)), strict=True
            ):
                rows.append(pose_errors(motion, truth))
    errors["three tennis players, one camera"] = [pose_errors(*pair) for pair in filmed_tennis(folders.data)]
    yield "mm", "MPJPE", "MPJPE-G"
    for name, rows in errors.items():
        yield name, *(f"{pd.DataFrame(rows)[column].mean():.1f}" for column in ("mpjpe_mm", "mpjpe_g_mm"))


def filmed_tennis(data: Path) -> Iterator[tuple[Motion, Motion]]:
    """Stretches of the tennis players whom the lifter never saw: each as lifted from one view, and in truth."""
    rng = np.random.default_rng(0)
    noise = DetectorNoise(rng)
    for take in (take for take in read_mocap(data / "lifting/tennis.npz") if take.person in VALIDATION):
        for start in range(0, len(take.joints) - FRAMES + 1, 2 * FRAMES):
            truth = Motion(CORE_JOINTS, take.joints[start : start + FRAMES], FPS)
            (errors,), (confidence,) = noise.draw(1, FRAMES)
            filmed = _film(truth, errors, confidence, np.random.default_rng(rng.integers(2**32)))
            yield lift_view(*filmed, Declared()), truth


def _film(truth: Motion, errors: np.ndarray, confidence: np.ndarray, rng: np.random.Generator) -> tuple[Views, Camera]:
    """A motion's keypoints from any side, 5 to 10 m away and 1.4 to 3 m high. `errors` are metres at the player."""
    centre, bearing = truth.joint("pelvis").mean(axis=0), rng.uniform(0, 2 * np.pi)
    place = centre[:2] + rng.uniform(5, 10) * np.array([np.cos(bearing), np.sin(bearing)])
    camera = Camera.looking_at([*place, rng.uniform(1.4, 3)], centre, focal=0.8)
    pixels = camera.project(truth.positions) + errors * camera.pixels_per_metre(truth.positions)[..., None]
    pixels[confidence < MIN_CONFIDENCE] = np.nan
    return Views(Path("simulated"), CORE_JOINTS, pixels[None], confidence[None], None, FPS), camera


def _linear(views: Path, cameras: Path) -> Motion:
    """The textbook linear triangulation of all views, with the lens undone."""
    saved, rig = np.load(views), read_rigs(cameras)[""]
    rows = []
    for key, pixels in zip(saved["cameras"], saved["poses"], strict=True):
        camera = rig[str(key)]
        matrix = np.c_[camera.rotation, -camera.rotation @ camera.position / 1000]
        local = camera.rays(pixels) @ camera.rotation.T
        rows += [local[..., axis, None] / local[..., 2:] * matrix[2] - matrix[axis] for axis in (0, 1)]
    points = np.linalg.svd(np.stack(rows, axis=-2), full_matrices=False)[2][..., -1, :]
    return read_motion(points[..., :3] / points[..., 3:], "mpii16", H36M_FPS)
