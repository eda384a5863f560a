"""The lifter's training batches: recorded motion on a body of other proportions, seen by a real or random camera."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from rallyflow.geometry.vectors import Z_AXIS, length, unit
from rallyflow.motion.lifting.keypoint_rays import across
from rallyflow.motion.lifting.windows import ANKLES, FPS, FRAMES, JOINTS, MIRRORED, Windows, still_speed
from rallyflow.skeletons.joints import CORE_JOINTS, bones, part_of
from rallyflow.training.lifter.detector_noise import DetectorNoise, hide, swap_sides
from rallyflow.training.lifter.footwork import long_runs, with_arms_of
from rallyflow.training.lifter.recordings import Recording

SHARES = {"filmed": 0.35, "h36m": 0.15, "tennis": 0.26, "cmu": 0.15, "runs": 0.09}
"""Each data source's share of the lifter's examples. `filmed` is Human3.6M with its real detections."""
SPEEDS = {"filmed": (0.8, 1.25), "h36m": (0.8, 1.6), "tennis": (0.8, 1.8), "cmu": (0.8, 1.6), "runs": (0.8, 1.6)}
"""By data source, the range of playback speeds of a motion capture take. A match is faster than a laboratory."""
BACKWARDS_SHARE = 0.15
"""The share of the lifter's simulated examples that play backwards. Players often back away; recorded people seldom."""
SWINGING_SHARE = 0.35
"""The share of the lifter's examples, neither filmed nor of tennis, that get a tennis player's arms."""
UNEVEN_M = 0.15
"""The height in metres at which the lower ankle, if it stays there for two seconds, is not on the floor."""
BONE_SPREAD = {"hip": 0.15, "shoulder": 0.1, "head": 0.15}
"""The standard deviation of a bone's log length in augmentation, by its end joint. Skeletons differ most in these."""
OTHER_BONE_SPREAD = 0.04
FILMED_SPREAD = 0.5
"""The factor on the augmentation of bone lengths for a really filmed body, whose detector's skeleton is known."""
FILMED_TURN = 0.4
"""Standard deviation in radians of a simulated camera's bearing from the real one, whose detector errors still hold."""
TILT = 0.015
"""Standard deviation in radians of the error of a calibrated camera's vertical."""
ROLL = 0.04
"""Standard deviation in radians of an uncalibrated picture's tilt from level."""

BONES = [(CORE_JOINTS.index(parent), CORE_JOINTS.index(child)) for parent, child in bones(CORE_JOINTS)]
THORAX, PELVIS = CORE_JOINTS.index("thorax"), CORE_JOINTS.index("pelvis")
SHOULDERS, HIPS = ([CORE_JOINTS.index(f"{side}_{part}") for side in ("left", "right")] for part in ("shoulder", "hip"))


class Batch(NamedTuple):
    """A training batch of the lifter: its input, and the right outputs."""

    features: np.ndarray
    points: np.ndarray
    metres: np.ndarray
    """(windows, FRAMES, 1, 1) metres in one unit of the lifter's normalised 3D joints."""
    still: np.ndarray
    raised: np.ndarray
    """Metres by which each ankle is higher than in standing; NaN where the ground is not level."""
    velocity: np.ndarray
    slope: np.ndarray


class Examples:
    """The source of the lifter's training batches: the takes of `h36m`, `tennis` and `cmu` laid end to end."""

    def __init__(self, sources: dict[str, list[Recording]], rng: np.random.Generator) -> None:
        sources = {"filmed": sources["h36m"], **sources, "runs": long_runs(sources["cmu"])}
        kinds, takes = zip(*((kind, take) for kind, takes in sources.items() for take in takes), strict=True)
        self.rng, self.noise = rng, DetectorNoise(rng)
        self.lengths = np.array([len(take.joints) for take in takes])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.joints = np.concatenate([take.joints for take in takes], dtype=np.float32)
        self.raised = np.concatenate([_raised(take.joints) for take in takes], dtype=np.float32)
        self.errors = np.concatenate([_detector_errors(take) for take in sources["filmed"]], dtype=np.float32)
        self.cameras = np.array([take.camera.position if take.camera else Z_AXIS for take in takes])
        self.is_filmed = np.array(kinds) == "filmed"
        self.is_tennis = np.array(kinds) == "tennis"
        self.speeds = np.array([SPEEDS[kind] for kind in kinds])
        # The lively takes are the short ones, so each is drawn by the root of its length.
        weights = np.sqrt(self.lengths)
        self.chances = weights * [SHARES[kind] / weights[np.array(kinds) == kind].sum() for kind in kinds]

    def draw(self, windows: int) -> Batch:
        rng = self.rng
        takes = rng.choice(len(self.chances), windows, p=self.chances)
        is_filmed = self.is_filmed[takes]
        rows = self._rows(takes)
        backwards = ~is_filmed & (rng.random(windows) < BACKWARDS_SHARE)
        rows[backwards] = rows[backwards, ::-1]
        joints = self._poses(rows)
        swinging = ~is_filmed & ~self.is_tennis[takes] & (rng.random(windows) < SWINGING_SHARE)
        donors = rng.choice(np.flatnonzero(self.is_tennis), swinging.sum())
        joints[swinging] = with_arms_of(joints[swinging], self._poses(self._rows(donors)))
        nearest = rows.round().astype(int)
        velocity = np.gradient(joints[:, :, PELVIS], axis=1) * FPS
        still = length(np.gradient(joints[:, :, ANKLES], axis=1)) * FPS < still_speed(velocity)
        raised = self.raised[nearest]
        joints = _reshape_body(rng, joints, np.where(is_filmed, FILMED_SPREAD, 1))
        joints -= _camera_positions(rng, joints, self.cameras[takes], is_filmed)[:, None, None]

        errors, confidence = self.noise.draw(windows)
        errors *= np.exp(rng.uniform(-1.4, 0.7, (windows, 1, 1, 1)))
        errors[is_filmed] = self.errors[nearest[is_filmed]]
        confidence[is_filmed | (rng.random(windows) < 0.3)] = 1
        misses = errors.reshape(windows, -1, 2) @ across(joints[:, :, PELVIS].mean(axis=1))
        rays = joints + misses.reshape(joints.shape).astype(np.float32)
        _use_midpoints(rng.random(windows) < np.where(is_filmed, 0.15, 0.6), joints, rays)
        swap_sides(rng, rays)
        hide(rng, rays)

        for array in (joints, rays):
            array[::2] = array[::2, :, MIRRORED] * np.array([-1, 1, 1], np.float32)
        confidence[::2], still[::2], raised[::2] = (
            confidence[::2, :, MIRRORED],
            still[::2, :, ::-1],
            raised[::2, :, ::-1],
        )
        velocity[::2, :, 0] *= -1

        is_level = rng.random(windows) < 0.8
        up = unit(Z_AXIS + rng.normal(0, np.where(is_level, TILT, ROLL)[:, None], (windows, 3)))
        view = Windows.of(rays, confidence, up, is_level)
        metres = view.size * (joints[:, :, PELVIS] @ view.axes[:, 2, :, None])[..., None]
        slope = -view.axes[:, 2, 2]
        return Batch(view.features, view.encode(joints), metres, still, raised, velocity @ view.axes.mT, slope)

    def _poses(self, rows: np.ndarray) -> np.ndarray:
        before, share = rows.astype(int), (rows % 1).astype(np.float32)[..., None, None]
        return self.joints[before] * (1 - share) + self.joints[before + 1] * share

    def _rows(self, takes: np.ndarray) -> np.ndarray:
        """(windows, FRAMES) the fractional frame indices of a random window of each motion capture take.

        A take that is too short is played slower.
        """
        last = self.lengths[takes] - 1.001
        speed = np.minimum(np.exp(self.rng.uniform(*np.log(self.speeds[takes].T))), last / FRAMES)
        first = self.starts[takes] + self.rng.uniform(0, last - speed * (FRAMES - 1))
        return first[:, None] + speed[:, None] * np.arange(FRAMES)


def _raised(joints: np.ndarray) -> np.ndarray:
    """(frames, 2) metres by which the ankles are higher than in standing; NaN off the floor."""
    heights = joints[:, ANKLES, 2]
    heights = heights - np.percentile(heights.min(axis=1), 20)
    is_uneven = np.abs(median_filter(heights.min(axis=1), 2 * FPS)) > UNEVEN_M
    return np.where(is_uneven[:, None], np.nan, heights)


def _detector_errors(take: Recording) -> np.ndarray:
    """(frames, JOINTS, 2) a real 2D pose detector's errors in a take, in metres across the line of sight."""
    assert take.camera is not None and take.pixels is not None
    joints = take.joints - take.camera.position
    misses = take.camera.rays(take.pixels) * length(joints, keepdims=True) - joints
    return misses @ across(joints[:, PELVIS]).mT


def _reshape_body(rng: np.random.Generator, joints: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """3D poses with bones of random other lengths, alike on both sides. The feet stay about where they were."""
    parts = dict.fromkeys(map(part_of, CORE_JOINTS))
    scales = {part: np.exp(rng.normal(0, BONE_SPREAD.get(part, OTHER_BONE_SPREAD) * spread)) for part in parts}
    mixing = np.tile(np.eye(JOINTS), (len(joints), 1, 1))
    for parent, child in BONES:
        bone = np.eye(JOINTS)[child] - np.eye(JOINTS)[parent]
        mixing[:, child] = mixing[:, parent] + scales[part_of(CORE_JOINTS[child])][:, None] * bone
    mixing += (np.eye(JOINTS) - mixing)[:, ANKLES].mean(axis=1, keepdims=True)
    return mixing[:, None].astype(np.float32) @ joints


def _camera_positions(
    rng: np.random.Generator, joints: np.ndarray, real: np.ndarray, is_filmed: np.ndarray
) -> np.ndarray:
    """(windows, 3) random camera positions: near the real one, or from a phone beside the player to a gantry."""
    count, pelvis = len(joints), joints[:, :, PELVIS]
    target = pelvis.mean(axis=1)
    x, y, z = (real - target).T
    bearing = np.where(
        is_filmed, np.arctan2(y, x) + rng.normal(0, FILMED_TURN, count), rng.uniform(0, 2 * np.pi, count)
    )
    elevation = np.where(
        is_filmed, np.arctan2(z, np.hypot(x, y)) + rng.normal(0, 0.04, count), rng.exponential(0.22, count) % 0.8 - 0.06
    )
    distance = np.where(
        is_filmed, length(real - target) * np.exp(rng.normal(0.05, 0.15, count)), np.exp(rng.uniform(1, 3.5, count))
    )
    distance = np.maximum(distance, 2 + length(pelvis - target[:, None]).max(axis=1))
    towards = np.stack([np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), np.sin(elevation)])
    return target + (distance * towards).T


def _use_midpoints(chosen: np.ndarray, *arrays: np.ndarray) -> None:
    """Put the pelvis and the thorax midway between the hips and the shoulders, in place, as for COCO's skeleton."""
    for array in arrays:
        for middle, (left, right) in ((PELVIS, HIPS), (THORAX, SHOULDERS)):
            array[chosen, :, middle] = (array[chosen, :, left] + array[chosen, :, right]) / 2
