"""The humanoid as a MuJoCo model. Its root is free: only gravity and the floor act on the body from outside."""

from typing import NamedTuple

import mujoco
import numpy as np

from rallyflow.physics.body import FEET, JOINTS, PAPER_LEG_M, SEGMENTS, SOLE_POINTS, TIPS, UP, Body, Joint
from rallyflow.physics.presets import Servo

FRICTION = 0.9
"""Between the floor and any part, as in the paper."""
FOOT_WIDTH_M = 0.09
"""Of the box that is a foot."""
FOOT_HEIGHT_M = 0.055
"""Of the same box."""
CONTACT_M = 0.0005
"""The paper's height under which a hard sole is on the floor."""
SOFT_CONTACT_S, HARD_CONTACT_S = 0.04, 0.01
"""The time in which the floor pushes a part back out, with and without a cushion."""


class Capsule(NamedTuple):
    """The shape of a limb's segment."""

    part: str
    end: str
    """The point at the bone's far end."""
    radius_m: float
    span: tuple[float, float]
    """Where it starts and ends, as shares of the bone."""


TRUNK = {"pelvis": "pelvis", "spine": "chest", "thorax": "head"}
"""The segment that each joint moves."""
PAPER_CAPSULES = {
    "hip": Capsule("thigh", "knee", 0.055, (0.143, 0.857)),
    "knee": Capsule("shin", "ankle", 0.05, (0.11, 0.866)),
    "shoulder": Capsule("upper arm", "elbow", 0.045, (0.185, 0.852)),
    "elbow": Capsule("forearm", "wrist", 0.04, (0.202, 0.721)),
}
PAPER_SPHERES = {"pelvis": (0.07, 0.09), "chest": (0.12, 0.11), "head": (0.175, 0.1025)}
"""Metres from the joint up to the centre, and the radius."""
CAPSULES = {
    "hip": Capsule("thigh", "knee", 0.06, (0.1, 0.75)),
    "knee": Capsule("shin", "ankle", 0.045, (0.12, 0.72)),
    "shoulder": Capsule("upper arm", "elbow", 0.045, (0.12, 0.88)),
    "elbow": Capsule("forearm", "wrist", 0.04, (0.12, 0.8)),
}
"""By the joint that moves each."""


HAND_RADIUS_M = 0.04
"""Of the sphere that is a hand."""
TOE_RADIUS_M = 0.015
"""Of the sphere at the tip of the toes."""
TOE_SHARE = 0.1
"""Of the foot's mass."""


def build_model(body: Body, servo: Servo) -> mujoco.MjModel:
    """The body on a floor at zero.

    Its controls are target angles in the order of `Body.motors`. Its sensors are the centre of mass, then
    `SOLE_POINTS`, and then, for hard soles, each one's distance from the floor.
    """
    shapes = (*SEGMENTS, *(toes.segment for toes in body.toes))
    # Contacts this soft converge in few iterations. Autoreset would put a body that diverges back on its feet.
    return mujoco.MjModel.from_xml_string(f"""
    <mujoco>
      <option timestep="{servo.step_s}" integrator="Euler" tolerance="1e-4" iterations="4" ls_iterations="6">
        <flag eulerdamp="disable" island="disable" midphase="disable" autoreset="disable"/>
      </option>
      <default>
        <geom contype="0" conaffinity="0"/>
        <pair friction="{FRICTION} {FRICTION}" solref="{SOFT_CONTACT_S if servo.cushion_m else HARD_CONTACT_S} 1"/>
      </default>
      <worldbody>
        <geom name="floor" type="plane" size="0 0 1"/>
        <body name="pelvis"><freejoint/>{_segment("pelvis", body, servo)}</body>
      </worldbody>
      <contact>{"".join(_floor_contact(shape, servo.cushion_m) for shape in shapes)}</contact>
      <actuator>{"".join(_motor(joint, body, servo) for joint in JOINTS + body.hands + body.toes)}</actuator>
      <sensor>
        <subtreecom body="pelvis"/>
        {"".join(f'<framepos objtype="site" objname="{point}"/>' for point in SOLE_POINTS)}
        {"" if servo.cushion_m else "".join(map(_foot_height, FEET))}
      </sensor>
    </mujoco>""")


def _foot_height(foot: str) -> str:
    return f'<distance geom1="floor" geom2="{foot}" cutoff="{2 * CONTACT_M}"/>'


def _floor_contact(segment: str, cushion_m: float) -> str:
    hard = f'margin="{CONTACT_M}"' if segment in FEET else ""
    soft = f'margin="{cushion_m}" solimp="0.05 0.95 {1.5 * cushion_m}"'
    return f'<pair geom1="floor" geom2="{segment}" {soft if cushion_m else hard}/>'


def _segment(name: str, body: Body, servo: Servo) -> str:
    """The MJCF of the shapes, tips and children of the segment that this joint moves."""
    tips = [tip for tip, joint in TIPS.items() if joint == name and not (body.toes and tip.endswith("toe"))]
    sites = (f'<site name="{tip}" pos="{_text(body.offset(tip))}"/>' for tip in tips)
    children = (_child(joint, body, servo) for joint in JOINTS if joint.parent == name)
    toes = (_toes(joint, body, servo) for joint in body.toes if joint.parent == name)
    hands = (_hand(joint, body, servo) for joint in body.hands if joint.parent == name)
    return _shapes(name, body) + "".join([*sites, *children, *toes, *hands])


def _hand(joint: Joint, body: Body, servo: Servo) -> str:
    return f"""<body name="{joint.name}">
      <joint name="{joint.name}" type="slide" axis="0 0 -1" {_range_and_armature(joint, body, servo)}/>
      {_hand_shape(joint.name.partition("_")[0], body)}</body>"""


def _hand_shape(side: str, body: Body) -> str:
    radius = HAND_RADIUS_M * body.leg_m / PAPER_LEG_M + body.padding_m[SEGMENTS.index(f"{side} hand")]
    return _sphere(f"{side} hand", body.offset(f"{side}_wrist"), radius, body.mass("hand"))


def _toes(joint: Joint, body: Body, servo: Servo) -> str:
    side = joint.name.partition("_")[0]
    tip = body.offset(f"{side}_toe") - body.forefoot(side)
    return f"""<body name="{joint.name}" pos="{_text(body.forefoot(side))}">
      <joint name="{joint.name}" axis="0 1 0" {_range_and_armature(joint, body, servo)}/>
      {_sphere(joint.segment, tip + TOE_RADIUS_M * UP, TOE_RADIUS_M, TOE_SHARE * body.mass("foot"))}
      <site name="{side}_toe" pos="{_text(tip)}"/></body>"""


def _range_and_armature(joint: Joint, body: Body, servo: Servo) -> str:
    # Stable PD takes its damping from the velocity at the end of the step, which is to add step x kd to the joint's
    # inertia. Unlike MuJoCo's implicit integrators, this stays stable while a motor is at its torque limit.
    return f'range="{_text(body.limits(joint))}" armature="{servo.step_s * servo.kd(joint)}"'


def _child(joint: Joint, body: Body, servo: Servo) -> str:
    kind = 'type="hinge" axis="0 1 0"' if joint.is_hinge else 'type="ball"'
    turn = "" if joint.neutral is None else f'axisangle="{_text(joint.neutral)} {np.linalg.norm(joint.neutral)}"'
    return f"""<body name="{joint.name}" pos="{_text(body.offset(joint.name))}" {turn}>
      <joint name="{joint.name}" {kind} {_range_and_armature(joint, body, servo)}/>
      {_segment(joint.name, body, servo)}</body>"""


def _motor(joint: Joint, body: Body, servo: Servo) -> str:
    kind, lowest = ("position", -body.torque(joint)) if joint.is_hinge else ("orientation", 0)
    gains = f'kp="{joint.kp}" kv="{servo.kd(joint)}"'
    return f'<{kind} joint="{joint.name}" {gains} forcerange="{lowest} {body.torque(joint)}"/>'


def _shapes(name: str, body: Body) -> str:
    """The MJCF of the geoms that this joint moves. Their sizes are the paper's, scaled by the length of the leg."""
    size = body.leg_m / PAPER_LEG_M
    padding = dict(zip(SEGMENTS, body.padding_m, strict=True))
    if body.is_papers and name in TRUNK:
        height, radius = PAPER_SPHERES[TRUNK[name]]
        return _sphere(TRUNK[name], height * UP, radius + padding[TRUNK[name]], body.mass(TRUNK[name]))
    if name == "pelvis":
        return _sphere("pelvis", 0.3 * body.offset("spine"), 0.1 * size + padding["pelvis"], body.mass("pelvis"))
    if name == "spine":
        return _sphere("chest", 0.4 * body.offset("thorax"), 0.13 * size + padding["chest"], body.mass("chest"))
    if name == "thorax":
        return _sphere("head", np.array([0, 0, 0.14 * size]), 0.09 * size + padding["head"], body.mass("head"))
    side, part = name.split("_")
    if part == "ankle":
        heel, toe = body.offset(f"{side}_heel"), body.forefoot(side)
        half = np.array([toe[0] - heel[0], FOOT_WIDTH_M, FOOT_HEIGHT_M]) / 2
        centre = (heel + toe) / 2 + (0, 0, half[2])
        box = f'type="box" pos="{_text(centre)}" size="{_text(half)}"'
        return f'<geom name="{side} foot" {box} mass="{body.mass("foot") * (1 - TOE_SHARE * bool(body.toes))}"/>'
    capsule = (PAPER_CAPSULES if body.is_papers else CAPSULES)[part]
    end = body.offset(f"{side}_{capsule.end}")
    radius = capsule.radius_m * size + padding[f"{side} {capsule.part}"]
    shape = f'type="capsule" fromto="{_text(np.outer(capsule.span, end).ravel())}" size="{radius}"'
    limb = f'<geom name="{side} {capsule.part}" {shape} mass="{body.mass(capsule.part)}"/>'
    return limb + _hand_shape(side, body) if part == "elbow" and not body.has_hands else limb


def _sphere(name: str, centre: np.ndarray, radius: float, mass: float) -> str:
    return f'<geom name="{name}" pos="{_text(centre)}" size="{radius}" mass="{mass}"/>'


def _text(values: np.ndarray | tuple[float, ...]) -> str:
    return " ".join(f"{value:.6f}" for value in values)
