"""The faults of a 2D pose model, added to true keypoints. Places are metres across the line of sight, at the body.

The sizes are those of our own poses of tennis players: a jitter of 7 mm at the trunk and 20 mm at the wrists, and
spells in which a hidden limb is a guess with a low confidence.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from rallyflow.motion.lifting.windows import FRAMES, JOINTS, MIRRORED
from rallyflow.skeletons.joints import CORE_JOINTS, part_of

JITTER_M = {"elbow": 0.012, "wrist": 0.018, "ankle": 0.010, "knee": 0.009}
TRUNK_JITTER_M = 0.007
DRIFT = 2.0
"""The size of a simulated keypoint's slow error, as a multiple of its jitter. It is what smoothing cannot remove."""
DRIFT_FRAMES = 4.0
OFFSET_M = 0.012
"""The standard deviation in metres of a keypoint's constant offset, as pose models disagree on where a joint is."""
LOST_SHARE = {"elbow": 0.12, "wrist": 0.15, "ankle": 0.04, "knee": 0.03}
"""By kind of joint, the share of frames in which a simulated pose model loses it and only guesses."""
TRUNK_LOST_SHARE = 0.01
LOST_M = 0.08
"""The error in metres of a joint that a simulated pose model has lost and only guesses."""
LOST_FRAMES = 2.5
LEGS = np.array([part_of(name) in ("hip", "knee", "ankle") for name in CORE_JOINTS])
ARMS = np.array([part_of(name) in ("shoulder", "elbow", "wrist") for name in CORE_JOINTS])
FOREARMS = [[CORE_JOINTS.index(f"{side}_{part}") for side in ("left", "right")] for part in ("elbow", "wrist")]


class DetectorNoise:
    """A long stretch of simulated keypoint errors, from which windows are cut, as drawing each anew is slow."""

    def __init__(self, rng: np.random.Generator, frames: int = 100_000) -> None:
        def smooth(width: float, *shape: int) -> np.ndarray:
            noise = gaussian_filter1d(rng.standard_normal((frames, *shape), np.float32), width, axis=0)
            return noise / noise.std()

        jitter = np.array([JITTER_M.get(part_of(name), TRUNK_JITTER_M) for name in CORE_JOINTS])[:, None]
        shares = [LOST_SHARE.get(part_of(name), TRUNK_LOST_SHARE) for name in CORE_JOINTS]
        hiding = smooth(LOST_FRAMES, JOINTS)
        elbows, wrists = FOREARMS
        hiding[:, wrists] += hiding[:, elbows]
        hiding -= np.array([np.quantile(each, 1 - share) for each, share in zip(hiding.T, shares, strict=True)])
        lost = np.clip(3 * hiding + 0.5, 0, 1)
        steady = jitter * (rng.standard_t(5, (frames, JOINTS, 2)) + DRIFT * smooth(DRIFT_FRAMES, JOINTS, 2))
        self.errors = (steady + LOST_M * lost[..., None] * smooth(1.0, JOINTS, 2)).astype(np.float32)
        self.confidence = np.clip(1 - lost * (0.7 + 0.35 * smooth(LOST_FRAMES, JOINTS)), 0, 1).astype(np.float32)
        self.rng = rng

    def draw(self, windows: int, frames: int = FRAMES) -> tuple[np.ndarray, np.ndarray]:
        """(windows, frames, JOINTS, 2) simulated keypoint errors in metres, and the confidences that go with them."""
        rows = self.rng.integers(len(self.errors) - frames, size=(windows, 1)) + np.arange(frames)
        offsets = self.rng.normal(0, OFFSET_M, (windows, 1, JOINTS, 2)).astype(np.float32)
        return self.errors[rows] + offsets, self.confidence[rows]


def spells(rng: np.random.Generator, shape: tuple[int, ...], chance: float, longest: int) -> np.ndarray:
    """(shape[0], FRAMES, *shape[1:]) flags that mark, with this chance, one random run of up to `longest` frames."""
    lengths = rng.integers(1, longest + 1, shape) * (rng.random(shape) < chance)
    starts = rng.integers(1 - np.maximum(lengths, 1), FRAMES)
    since = np.arange(FRAMES).reshape(-1, *[1] * (len(shape) - 1)) - starts[:, None]
    return (since >= 0) & (since < lengths[:, None])


def swap_sides(rng: np.random.Generator, rays: np.ndarray) -> None:
    """Briefly swap left and right in simulated keypoints, in place: the legs, the arms, or both."""
    for group in (LEGS, ARMS, LEGS | ARMS):
        swapped = spells(rng, (len(rays),), 0.08, 6)
        rays[swapped] = rays[swapped][:, np.where(group, MIRRORED, np.arange(JOINTS))]


def hide(rng: np.random.Generator, rays: np.ndarray) -> None:
    """Drop simulated keypoints as NaN, in place: single joints for a while, whole frames briefly, or a window's end."""
    is_patchy = rng.random((len(rays), 1, 1)) < 0.3
    rays[spells(rng, (len(rays), JOINTS), 0.15, 30) & is_patchy] = np.nan
    rays[spells(rng, (len(rays),), 0.08, 6)] = np.nan
    rays[rng.random(len(rays)) < 0.03, rng.integers(FRAMES // 3, FRAMES) :] = np.nan
