"""The paper's pre-processing: one frame rate, a median filter, and bones of constant length."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, median_filter

from rallyflow.errors import InputError
from rallyflow.motion.motion import SIDES, Motion
from rallyflow.motion.settings import FPS, CleaningSettings

MIN_FRAMES = 5
"""Fewer frames at 25 fps than this give no usable velocity."""
LIMB_BONES = (
    ("hip", "knee"),
    ("knee", "ankle"),
    ("ankle", "heel"),
    ("ankle", "toe"),
    ("shoulder", "elbow"),
    ("elbow", "wrist"),
)


def clean_motion(motion: Motion, settings: CleaningSettings) -> Motion:
    """The motion at 25 fps, without spikes, with every bone at its mean length. It stays where it is in space."""
    motion = resample(motion)
    return fix_bone_lengths(Motion(motion.joints, _despike(motion.positions, settings.median_frames | 1), FPS))


def resample(motion: Motion) -> Motion:
    """Frames at 0, 0.04, 0.08 s and so on, up to the last one of the source."""
    frames = int((len(motion) - 1) / motion.fps * FPS + 1e-6) + 1
    if frames < MIN_FRAMES:
        raise InputError(
            f"The motion has {len(motion)} frames at {motion.fps:g} fps, which is too short to simulate. "
            f"Give at least {MIN_FRAMES / FPS:g} s, and check its fps, start and end."
        )
    positions = motion.positions.astype(float)
    if motion.fps > 2 * FPS:
        positions = _low_pass(positions, motion.fps / FPS / 4)
    curve = CubicSpline(np.arange(len(motion)) / motion.fps, positions)
    return Motion(motion.joints, curve(np.arange(frames) / FPS), FPS)


def fix_bone_lengths(motion: Motion) -> Motion:
    """Rebuild the body outwards from the pelvis, keeping each bone's direction."""
    positions = motion.positions.copy()
    for parent, child in bones(motion.joints):
        bone = motion.joint(child) - motion.joint(parent)
        length = np.linalg.norm(bone, axis=1, keepdims=True)
        start = positions[:, motion.joints.index(parent)]
        positions[:, motion.joints.index(child)] = start + bone * length.mean() / np.maximum(length, 1e-9)
    return Motion(motion.joints, positions, motion.fps)


def bones(joints: tuple[str, ...]) -> list[tuple[str, str]]:
    """The (parent, child) pairs among these joints, parents first."""
    pairs = [("pelvis", "spine"), ("spine", "thorax")] if "spine" in joints else [("pelvis", "thorax")]
    pairs += [("thorax", "head"), ("head", "nose")]
    for side in SIDES:
        pairs += [("pelvis", f"{side}_hip"), ("thorax", f"{side}_shoulder")]
        pairs += [(f"{side}_{parent}", f"{side}_{child}") for parent, child in LIMB_BONES]
    return [pair for pair in pairs if pair[1] in joints]


def _despike(positions: np.ndarray, width: int) -> np.ndarray:
    """A running median, with Tukey's rule at the ends: a spike in the first frame would set the body's first speed."""
    smooth = median_filter(positions, size=width, axes=0, mode="nearest")
    if width > 1:
        for end, inner, further in ((0, 1, 2), (-1, -2, -3)):
            smooth[end] = np.median([smooth[end], smooth[inner], 3 * smooth[inner] - 2 * smooth[further]], axis=0)
    return smooth


def _low_pass(positions: np.ndarray, sigma: float) -> np.ndarray:
    """Keep fast jitter from aliasing. The ends are continued in a straight line, so that their velocity survives."""
    margin = int(4 * sigma) + 1
    padded = np.pad(positions, ((margin, margin), (0, 0), (0, 0)), mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, sigma, axis=0)[margin:-margin]
