"""The humanoid: the paper's 12 joints, 28 degrees of freedom and 45 kg. X is forward, Y left and Z up."""

from dataclasses import dataclass, field

import numpy as np

from rallyflow.geometry.vectors import X_AXIS, Y_AXIS, Z_AXIS
from rallyflow.skeletons.joints import SIDES, part_of

FORWARD = X_AXIS
LEFT = Y_AXIS
UP = Z_AXIS


@dataclass(frozen=True)
class Joint:
    """A motorised joint of the humanoid, and the segment that it moves."""

    name: str
    parent: str
    segment: str
    """The name of the body part that the joint moves, as a diagnosis gives it."""
    kp: float
    """The stiffness of the joint's PD servo, in N m per radian."""
    torque: float
    """The torque limit of the joint's motor in the paper's body, in N m."""
    weight: float
    """The joint's weight in the pose and velocity losses: the paper's W."""
    limits: tuple[float, float]
    """The joint's range in degrees. A hinge bends between the two; a ball turns up to the second from `neutral`."""
    neutral: tuple[float, float, float] | None = None
    """The middle of a ball joint's range, as a rotation vector in degrees from standing. None for a hinge."""

    @property
    def is_hinge(self) -> bool:
        return self.neutral is None

    @property
    def axes(self) -> str:
        """The axes about which the joint turns, one for each degree of freedom."""
        return "y" if self.is_hinge else "xyz"


def _arm(side: str, outward: int) -> tuple[Joint, ...]:
    shoulder, elbow = f"{side}_shoulder", f"{side}_elbow"
    return (
        Joint(shoulder, "spine", f"{side} upper arm", 400, 100, 3, limits=(0, 160), neutral=(45 * outward, -40, 0)),
        Joint(elbow, shoulder, f"{side} forearm", 300, 60, 1, limits=(-165, 5)),
    )


def _leg(side: str, outward: int) -> tuple[Joint, ...]:
    hip, knee, ankle = f"{side}_hip", f"{side}_knee", f"{side}_ankle"
    return (
        Joint(hip, "pelvis", f"{side} thigh", 500, 200, 10, limits=(0, 100), neutral=(10 * outward, -45, 0)),
        Joint(knee, hip, f"{side} shin", 500, 150, 1, limits=(-5, 165)),
        Joint(ankle, knee, f"{side} foot", 400, 90, 1, limits=(0, 65), neutral=(0, 5, 0)),
    )


JOINTS = (
    Joint("spine", "pelvis", "chest", kp=1000, torque=200, weight=1, limits=(0, 80), neutral=(0, 15, 0)),
    Joint("thorax", "spine", "head", kp=100, torque=50, weight=1, limits=(0, 80), neutral=(0, 10, 0)),
    *_arm("left", outward=1),
    *_arm("right", outward=-1),
    *_leg("left", outward=1),
    *_leg("right", outward=-1),
)
"""The humanoid's joints, depth first, which is the order of MuJoCo's coordinates and controls."""
TOES = tuple(Joint(f"{side}_ball", f"{side}_ankle", f"{side} toes", 60, 45, 0, limits=(-90, 30)) for side in SIDES)
"""The hinges at the balls of the feet, which the paper's body lacks. They are driven, but not searched or scored."""
HAND_M = 0.17
"""Metres from the wrist to the fingertips."""
HANDS = tuple(Joint(f"{side}_hand", f"{side}_elbow", f"{side} hand", 1e4, 600, 0, limits=(0, HAND_M)) for side in SIDES)
"""The slide joints that stand in for wrists and fingers, in newtons and metres. Each moves its hand along the forearm,
so that a body can lean on a flat palm, a fist or its fingertips. They are driven, but not searched or scored."""
ATHLETE_N_M_KG = {"spine": 6.0, "hip": 6.0, "knee": 5.0, "ankle": 4.5, "shoulder": 2.5, "elbow": 1.8}
"""A scaled body's torque limits by joint, in N m per kilogram of body mass: enough for a sprint, a leap or a handstand.
The paper's ankle has 2, with which it cannot run on the ball of the foot."""
ATHLETE_CONES = {"hip": 130, "ankle": 80}
"""The ball joints' ranges, in degrees, that are wider in a scaled body than in the paper's, for kicks and splits."""
TIPS = {
    "head": "thorax",
    **{f"{side}_wrist": f"{side}_elbow" for side in SIDES},
    **{f"{side}_{part}": f"{side}_ankle" for side in SIDES for part in ("heel", "toe")},
}
"""The points that end a kinematic chain, each with the joint that moves it. Heel and toe are the ends of the sole."""
POINTS = ("pelvis", *(joint.name for joint in JOINTS), *TIPS)
"""The names of the body's points whose positions are stored, in that order."""
SOLES = slice(-4, None)
"""The slice of `POINTS` that has the left heel and toe and the right heel and toe."""
SOLE_POINTS = POINTS[SOLES]
DOF_JOINTS = tuple(joint for joint in JOINTS for _ in joint.axes)
"""The joint of each of the humanoid's 28 degrees of freedom."""
DOF_NAMES = tuple(f"{joint.name}_{axis}" for joint in JOINTS for axis in joint.axes)
SEGMENTS = ("pelvis", *(joint.segment for joint in JOINTS), "left hand", "right hand")
"""The names of the humanoid's segments, each of which is a shape that can touch the floor."""
FEET = ("left foot", "right foot")
PAPER_LEG_M = 0.83
"""Metres from hip to ankle in the paper's body. Another body's shapes are scaled by its leg's length over this."""
MASS_KG = 45
"""The mass in kilograms of every humanoid, whoever the subject. Forces are reported in body weights."""
PARTS = ("pelvis", "chest", "head", "thigh", "shin", "foot", "upper arm", "forearm", "hand")
PAPER_MASSES = (6, 14, 2, 4.5, 3, 1, 1.5, 1, 0.5)
"""The mass in kilograms of each body part in the paper's body, in the order of `PARTS`."""
HUMAN_MASSES = (8, 11.6, 3, 6.2, 2, 0.8, 1.2, 0.7, 0.3)
"""The mass in kilograms of each body part, shared as in an adult. The paper's top-heavy body topples in a deep bend."""


@dataclass(frozen=True)
class Body:
    """The dimensions and masses of one humanoid."""

    offsets: np.ndarray
    """(points, 3) where each of `POINTS` lies from the joint that moves it, in metres, standing with the arms down."""
    masses: np.ndarray
    """The masses of the body's parts in kilograms, in the order of `PARTS`."""
    ball_m: float = 0.0
    """Metres ahead of the ankle at which the toes bend; 0 where the foot is rigid."""
    padding_m: np.ndarray = field(default_factory=lambda: np.zeros(len(SEGMENTS)))
    """Metres added to the radius of each of `SEGMENTS`, so that it meets the floor as the subject's part does."""
    has_hands: bool = False
    """Whether the hands have slide joints. They slow the simulation, so only a body that leans on them has them."""

    @property
    def hands(self) -> tuple[Joint, ...]:
        return HANDS if self.has_hands else ()

    @property
    def toes(self) -> tuple[Joint, ...]:
        return TOES if self.ball_m else ()

    @property
    def motors(self) -> tuple[Joint, ...]:
        """The joint that each control drives: those of `DOF_JOINTS`, then the hands and the toes."""
        return DOF_JOINTS + self.hands + self.toes

    def torque(self, joint: Joint) -> float:
        """The torque limit of a joint's motor, in N m."""
        is_athletic = not self.is_papers and part_of(joint.name) in ATHLETE_N_M_KG
        return ATHLETE_N_M_KG[part_of(joint.name)] * MASS_KG if is_athletic else joint.torque

    def limits(self, joint: Joint) -> tuple[float, float]:
        """A joint's range of motion in this body, in degrees, as in `Joint.limits`."""
        is_athletic = not self.is_papers and part_of(joint.name) in ATHLETE_CONES
        return (0, ATHLETE_CONES[part_of(joint.name)]) if is_athletic else joint.limits

    def forefoot(self, side: str) -> np.ndarray:
        """(3,) metres from the ankle to the front of the part of the sole that does not bend."""
        toe = self.offset(f"{side}_toe")
        return np.array([self.ball_m or toe[0], *toe[1:]])

    @property
    def is_papers(self) -> bool:
        """Whether this is the paper's body, which has its own shapes and strength."""
        return tuple(self.masses) == PAPER_MASSES

    def mass(self, part: str) -> float:
        return float(self.masses[PARTS.index(part)])

    def offset(self, point: str) -> np.ndarray:
        return self.offsets[POINTS.index(point)]

    @property
    def leg_m(self) -> float:
        """The leg's length in metres from hip to ankle, as the mean of both legs."""
        return float(-np.mean([self.offset(f"{side}_knee")[2] + self.offset(f"{side}_ankle")[2] for side in SIDES]))

    @property
    def ankle_height_m(self) -> float:
        """The ankle's height in metres above the sole, as the mean of both feet."""
        return float(-np.mean([self.offset(f"{side}_heel")[2] for side in SIDES]))

    @classmethod
    def from_points(cls, offsets: dict[str, np.ndarray], masses: tuple[float, ...] = HUMAN_MASSES) -> "Body":
        return cls(np.array([np.zeros(3), *(offsets[point] for point in POINTS[1:])]), np.array(masses))


def paper_body() -> Body:
    """The paper's humanoid, which has the same dimensions for every subject."""
    trunk = {"spine": (0, 0, 0.24), "thorax": (0, 0, 0.22), "head": (0, 0, 0.18)}
    left = {
        "shoulder": (-0.02, 0.18, 0.24),
        "elbow": (0, 0, -0.27),
        "wrist": (0, 0, -0.26),
        "hip": (0, 0.085, 0),
        "knee": (0, 0, -0.42),
        "ankle": (0, 0, -0.41),
        "heel": (-0.044, 0, -0.05),
        "toe": (0.133, 0, -0.05),
    }
    offsets = {name: np.array(offset) for name, offset in trunk.items()}
    for side, mirror in zip(SIDES, (1, -1), strict=True):
        offsets |= {f"{side}_{name}": np.array(offset) * (1, mirror, 1) for name, offset in left.items()}
    return Body.from_points(offsets, PAPER_MASSES)
