"""The shapes of the humanoid's segments, as MJCF. They carry its mass, and meet the floor."""

from typing import NamedTuple

import numpy as np

from rallyflow.physics.body import PAPER_LEG_M, SEGMENTS, UP, Body

FOOT_WIDTH_M = 0.09
"""The width in metres of the box that is a foot."""
FOOT_HEIGHT_M = 0.055
"""The height in metres of the box that is a foot."""
HAND_RADIUS_M = 0.04
"""The radius in metres of the sphere that is a hand."""
TOE_RADIUS_M = 0.015
"""The radius in metres of the sphere at the tip of the toes."""
TOE_SHARE = 0.1
"""The toes' share of the foot's mass."""


class Capsule(NamedTuple):
    """The capsule that is the collision shape of a limb's segment."""

    part: str
    end: str
    """The name of the point at the far end of the capsule's bone."""
    radius_m: float
    span: tuple[float, float]
    """Where the capsule starts and ends, as shares of the bone."""


TRUNK = {"pelvis": "pelvis", "spine": "chest", "thorax": "head"}
"""The trunk's segments, by the joint that moves each."""
PAPER_CAPSULES = {
    "hip": Capsule("thigh", "knee", 0.055, (0.143, 0.857)),
    "knee": Capsule("shin", "ankle", 0.05, (0.11, 0.866)),
    "shoulder": Capsule("upper arm", "elbow", 0.045, (0.185, 0.852)),
    "elbow": Capsule("forearm", "wrist", 0.04, (0.202, 0.721)),
}
PAPER_SPHERES = {"pelvis": (0.07, 0.09), "chest": (0.12, 0.11), "head": (0.175, 0.1025)}
"""For each of the paper's trunk spheres, the metres from its joint up to its centre, and its radius."""
CAPSULES = {
    "hip": Capsule("thigh", "knee", 0.06, (0.1, 0.75)),
    "knee": Capsule("shin", "ankle", 0.045, (0.12, 0.72)),
    "shoulder": Capsule("upper arm", "elbow", 0.045, (0.12, 0.88)),
    "elbow": Capsule("forearm", "wrist", 0.04, (0.12, 0.8)),
}
"""The capsule of each limb segment, by the joint that moves it."""


def shapes_of(name: str, body: Body) -> str:
    """The MJCF of the geoms that a joint moves. Their sizes are the paper's, scaled by the length of the leg."""
    size = body.leg_m / PAPER_LEG_M
    padding = dict(zip(SEGMENTS, body.padding_m, strict=True))
    if body.is_papers and name in TRUNK:
        height, radius = PAPER_SPHERES[TRUNK[name]]
        return sphere(TRUNK[name], height * UP, radius + padding[TRUNK[name]], body.mass(TRUNK[name]))
    if name == "pelvis":
        return sphere("pelvis", 0.3 * body.offset("spine"), 0.1 * size + padding["pelvis"], body.mass("pelvis"))
    if name == "spine":
        return sphere("chest", 0.4 * body.offset("thorax"), 0.13 * size + padding["chest"], body.mass("chest"))
    if name == "thorax":
        return sphere("head", np.array([0, 0, 0.14 * size]), 0.09 * size + padding["head"], body.mass("head"))
    side, part = name.split("_")
    if part == "ankle":
        heel, toe = body.offset(f"{side}_heel"), body.forefoot(side)
        half = np.array([toe[0] - heel[0], FOOT_WIDTH_M, FOOT_HEIGHT_M]) / 2
        centre = (heel + toe) / 2 + (0, 0, half[2])
        box = f'type="box" pos="{text(centre)}" size="{text(half)}"'
        return f'<geom name="{side} foot" {box} mass="{body.mass("foot") * (1 - TOE_SHARE * bool(body.toes))}"/>'
    capsule = (PAPER_CAPSULES if body.is_papers else CAPSULES)[part]
    end = body.offset(f"{side}_{capsule.end}")
    radius = capsule.radius_m * size + padding[f"{side} {capsule.part}"]
    shape = f'type="capsule" fromto="{text(np.outer(capsule.span, end).ravel())}" size="{radius}"'
    limb = f'<geom name="{side} {capsule.part}" {shape} mass="{body.mass(capsule.part)}"/>'
    return limb + hand_shape(side, body) if part == "elbow" and not body.has_hands else limb


def hand_shape(side: str, body: Body) -> str:
    radius = HAND_RADIUS_M * body.leg_m / PAPER_LEG_M + body.padding_m[SEGMENTS.index(f"{side} hand")]
    return sphere(f"{side} hand", body.offset(f"{side}_wrist"), radius, body.mass("hand"))


def sphere(name: str, centre: np.ndarray, radius: float, mass: float) -> str:
    return f'<geom name="{name}" pos="{text(centre)}" size="{radius}" mass="{mass}"/>'


def text(values: np.ndarray | tuple[float, ...]) -> str:
    return " ".join(f"{value:.6f}" for value in values)
