"""A body's support in each frame, and the ground force that its movement needs, for the plausibility checks."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from rallyflow.geometry.vectors import Z_AXIS, length, unit
from rallyflow.motion.anatomy import mass_centre
from rallyflow.motion.cleaning import smoothed
from rallyflow.motion.contacts import undersides
from rallyflow.motion.ground import Ground, over_belt
from rallyflow.motion.inspection.findings import odd_frames
from rallyflow.motion.motion import Motion
from rallyflow.skeletons.joints import is_sole, part_of
from rallyflow.tennis import GRAVITY

FPS = 50.0
"""The frames per second at which plausibility is checked: enough for the 0.09 s that a sprinter's foot is down."""
SMOOTHING_S = 0.02
"""Standard deviation in seconds of the Gaussian filter over the joints' paths."""
FORCE_SMOOTHING_S = 0.04
"""Standard deviation in seconds of a further Gaussian filter over the centre of mass, before its acceleration."""
TRAVEL_SMOOTHING_S = 0.1
"""Standard deviation in seconds of the Gaussian filter that evens out the steps before the body's speed is taken."""
REACH_M = 0.15
"""Metres above a body's lowest joint within which another may be on the floor, as a raised heel's ankle is."""
FOOT_REACH_M = 0.25
"""Metres above the lowest joint within which a foot may be planted: on a stair, or in a body tilted as a whole."""
SUPPORT_RADIUS_M = 0.05
"""The radius in metres of the area of support around a foot's, knee's or hand's joint on the floor."""
BORNE_WEIGHTS = 0.5
"""The needed upward force, in body weights, over which a body is surely supported and not in flight."""
CONTACT_S = 0.15
"""Seconds for which a running foot is down, roughly."""
REST_S = 0.1
"""Seconds over which a joint's greatest speed is taken, to tell how still it is."""


@dataclass(frozen=True)
class Stance:
    """A smoothed motion with its velocities, centre of mass, needed ground force and floor, for plausibility checks."""

    motion: Motion
    """The motion that is checked for plausibility: smoothed, at 50 fps, and relative to any treadmill's belt."""
    velocities: np.ndarray
    """(frames, joints, 3) the joints' velocities in m/s."""
    undersides: np.ndarray
    """(frames, joints) the Z in metres of the skin under each joint, at which a floor would touch it."""
    com: np.ndarray
    """(frames, 3) the position of the centre of mass, in metres."""
    force: np.ndarray
    """(frames, 3) the external force besides gravity that the centre of mass's acceleration needs, in body weights."""
    floor: np.ndarray
    """(frames,) the floor's Z in metres under the body."""
    bearing: np.ndarray
    """(frames, 2): whether the left and the right foot may bear weight."""

    @classmethod
    def of(cls, source: Motion, ground: Ground) -> "Stance":
        source = over_belt(source, ground.belt)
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
        force = acceleration / GRAVITY + (0, 0, 1)
        floor, bearing = ground.floor_under(motion), ground.bearing_under(motion)
        return cls(motion, path(new_times, 1), undersides(motion), com, force, floor, bearing)

    @cached_property
    def lowest(self) -> np.ndarray:
        """(frames,) the Z in metres of the body's lowest point, skin included."""
        return self.undersides.min(axis=1)

    @cached_property
    def footing(self) -> np.ndarray:
        """(frames,) the Z in metres of what a body stands on: its lowest point over the time of a foot contact."""
        return minimum_filter1d(self.lowest, odd_frames(CONTACT_S, FPS))

    @cached_property
    def low(self) -> np.ndarray:
        """(frames, joints) whether each joint may be touching the ground."""
        return self.undersides < self.lowest[:, None] + REACH_M

    @cached_property
    def ground_speeds(self) -> np.ndarray:
        """(frames, joints) each joint's speed in m/s along the floor, and infinity for one that is not near it."""
        near = self.low.copy()
        near[:, self.feet] = self.undersides[:, self.feet] < self.lowest[:, None] + FOOT_REACH_M
        return np.where(near, length(self.velocities[..., :2]), np.inf)

    @cached_property
    def travel(self) -> np.ndarray:
        """(frames, 2) the velocity of the centre of mass along the floor, in m/s."""
        return np.gradient(smoothed(self.com[:, :2], TRAVEL_SMOOTHING_S * FPS), axis=0) * FPS

    @cached_property
    def forward(self) -> np.ndarray:
        """(frames, 3) the horizontal unit vector in which the hips face."""
        return unit(np.cross(self.motion.joint("left_hip") - self.motion.joint("right_hip"), Z_AXIS))

    @cached_property
    def borne(self) -> np.ndarray:
        """(frames,) whether a body is supported and not in flight, by the upward force that it needs."""
        return self.force[:, 2] > BORNE_WEIGHTS

    @cached_property
    def unrest(self) -> np.ndarray:
        """(frames, joints) each joint's greatest speed in m/s within a tenth of a second around each frame."""
        return maximum_filter1d(length(self.velocities), odd_frames(REST_S, FPS), axis=0)

    @cached_property
    def feet(self) -> list[int]:
        """The indices of the ankles, heels and toes among the joints."""
        return self.columns("ankle", "heel", "toe")

    @property
    def foot_joints(self) -> tuple[str, ...]:
        return tuple(self.motion.joints[column] for column in self.feet)

    @cached_property
    def has_soles(self) -> bool:
        return any(map(is_sole, self.motion.joints))

    def columns(self, *parts: str) -> list[int]:
        """The indices among a motion's joints of the left and right ones of these body parts, such as "ankle"."""
        return [index for index, name in enumerate(self.motion.joints) if part_of(name) in parts]
