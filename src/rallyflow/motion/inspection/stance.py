"""What a body stands on at each moment, and the force that its movement needs from there."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from rallyflow.geometry.vectors import Z_AXIS, length, unit
from rallyflow.motion.anatomy import mass_centre
from rallyflow.motion.floor import ANKLE_M, SOLE_M
from rallyflow.motion.inspection.findings import odd_frames
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import SIDES, is_sole, part_of
from rallyflow.tennis import GRAVITY

FPS = 50.0
"""Enough for the 0.09 s that a sprinter's foot is down."""
SMOOTHING_S = 0.02
"""The standard deviation of the Gaussian over the joints' paths."""
FORCE_SMOOTHING_S = 0.04
"""That of a further one over the centre of mass, before its acceleration is taken."""
TRAVEL_SMOOTHING_S = 0.1
"""The same before its speed is taken, which evens out the steps."""
FLESH_M = {"wrist": 0.04, "elbow": 0.04, "knee": 0.05, "nose": 0.02}
"""How far a joint lies above a floor that it rests on."""
TRUNK_FLESH_M = 0.08
"""The same for the joints of the trunk and the head."""
ANKLE_OVER_SOLE_M = (0.02, 0.1)
"""The range, over skeletons, of the height of a flat foot's ankle over its toe."""
REACH_M = 0.15
"""A joint within this height of the lowest may be on the floor: a raised heel's ankle, or a wrist over its fingers."""
FOOT_REACH_M = 0.25
"""A foot within this height of it may be planted too: on a stair, or in a body that is tilted as a whole."""
SUPPORT_RADIUS_M = 0.05
"""How far a sole, a knee or a hand reaches around its joint."""
BORNE_WEIGHTS = 0.5
"""A body that needs more upward force than this, in body weights, is surely not in flight."""
CONTACT_S = 0.15
"""A running foot is down for about this long."""
REST_S = 0.1
"""A joint is as still as it is at its fastest within this time."""


@dataclass(frozen=True)
class Stance:
    """One row for each frame of `motion`."""

    motion: Motion
    """Smoothed, at `FPS`."""
    velocities: np.ndarray
    """(frames, joints, 3) m/s."""
    undersides: np.ndarray
    """(frames, joints): the Z at which a floor would touch each joint."""
    com: np.ndarray
    """(frames, 3): the centre of mass."""
    force: np.ndarray
    """(frames, 3): the outer force, other than gravity, that the path of `com` needs, in body weights."""

    @classmethod
    def of(cls, source: Motion) -> "Stance":
        times = np.arange(len(source)) / source.fps
        path = make_interp_spline(
            times, smoothed(source.positions, SMOOTHING_S * source.fps), k=min(3, len(source) - 1)
        )
        new_times = np.arange(int(times[-1] * FPS) + 1) / FPS
        motion = replace(source, positions=path(new_times), fps=FPS)
        com = mass_centre(motion)
        acceleration = np.gradient(np.gradient(smoothed(com, FORCE_SMOOTHING_S * FPS), axis=0), axis=0) * FPS**2
        # Near the ends the smoothing knows too little, and would make it zero.
        edge = min(round(2 * FORCE_SMOOTHING_S * FPS), (len(com) - 1) // 2)
        acceleration = acceleration[np.clip(np.arange(len(com)), edge, len(com) - 1 - edge)]
        undersides = motion.positions[..., 2] - _flesh(motion)
        return cls(motion, path(new_times, 1), undersides, com, acceleration / GRAVITY + (0, 0, 1))

    @cached_property
    def lowest(self) -> np.ndarray:
        """(frames,) the Z of the lowest underside."""
        return self.undersides.min(axis=1)

    @cached_property
    def footing(self) -> np.ndarray:
        """(frames,) the Z of the ground under a borne body. A running foot is at its lowest only for an instant."""
        return minimum_filter1d(self.lowest, odd_frames(CONTACT_S, FPS))

    @cached_property
    def low(self) -> np.ndarray:
        """(frames, joints) whether each may be touching the ground."""
        return self.undersides < self.lowest[:, None] + REACH_M

    @cached_property
    def ground_speeds(self) -> np.ndarray:
        """(frames, joints) m/s along the floor, and infinity for a joint that is not near it."""
        near, feet = self.low.copy(), self.columns("ankle", "heel", "toe")
        near[:, feet] = self.undersides[:, feet] < self.lowest[:, None] + FOOT_REACH_M
        return np.where(near, length(self.velocities[..., :2]), np.inf)

    @cached_property
    def travel(self) -> np.ndarray:
        """(frames, 2) m/s of the centre of mass along the floor."""
        return np.gradient(smoothed(self.com[:, :2], TRAVEL_SMOOTHING_S * FPS), axis=0) * FPS

    @cached_property
    def forward(self) -> np.ndarray:
        """(frames, 3): the level direction in which the hips face."""
        return unit(np.cross(self.motion.joint("left_hip") - self.motion.joint("right_hip"), Z_AXIS))

    @cached_property
    def borne(self) -> np.ndarray:
        """(frames,) whether something must be bearing the body."""
        return self.force[:, 2] > BORNE_WEIGHTS

    @cached_property
    def unrest(self) -> np.ndarray:
        """(frames, joints) m/s: each joint's greatest speed within `REST_S`."""
        return maximum_filter1d(length(self.velocities), odd_frames(REST_S, FPS), axis=0)

    @cached_property
    def has_soles(self) -> bool:
        return any(map(is_sole, self.motion.joints))

    def columns(self, *parts: str) -> list[int]:
        """Where the joints of these parts are, on both sides."""
        return [index for index, name in enumerate(self.motion.joints) if part_of(name) in parts]


def smoothed(values: np.ndarray, frames: float) -> np.ndarray:
    """A Gaussian along the first axis. The ends are continued straight, so that their velocity survives."""
    margin = int(4 * frames) + 1
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, frames, axis=0)[margin:-margin]


def _flesh(motion: Motion) -> np.ndarray:
    """(joints,) metres from each joint down to a floor that it rests on. Ankles differ between skeletons."""
    ankle = ANKLE_M
    if "left_toe" in motion.joints and "right_toe" in motion.joints:
        ankles, toes = (np.stack([motion.joint(f"{side}_{part}")[:, 2] for side in SIDES]) for part in ("ankle", "toe"))
        over_toe = np.take_along_axis(ankles - toes, ankles.argmin(axis=0)[None], axis=0)
        ankle = SOLE_M + np.clip(np.quantile(over_toe, 0.25), *ANKLE_OVER_SOLE_M)
    flesh = FLESH_M | {"ankle": ankle, "heel": SOLE_M, "toe": SOLE_M}
    return np.array([flesh.get(part_of(name), TRUNK_FLESH_M) for name in motion.joints])
