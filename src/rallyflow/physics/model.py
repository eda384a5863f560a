"""The humanoid as a MuJoCo model. Its root is free: only gravity and the floor act on the body from outside."""

import mujoco
import numpy as np

from rallyflow.physics.body import FEET, JOINTS, SEGMENTS, SOLE_POINTS, TIPS, UP, Body, Joint
from rallyflow.physics.presets import Servo
from rallyflow.physics.shapes import TOE_RADIUS_M, TOE_SHARE, hand_shape, shapes_of, sphere, text

FRICTION = 0.9
"""The coefficient of friction between the floor and any part, as in the paper."""
CONTACT_M = 0.0005
"""The height in metres under which a hard sole counts as on the floor, as in the paper."""
SOFT_CONTACT_S, HARD_CONTACT_S = 0.04, 0.01
"""The time constants in seconds in which the floor pushes a part back out, with and without a cushion."""


def build_model(body: Body, servo: Servo, has_motors: bool = True) -> mujoco.MjModel:
    """The MuJoCo model of the body on a floor at zero.

    Its controls are target angles in the order of `Body.motors`. Its sensors are the centre of mass, then
    `SOLE_POINTS`, and then, for hard soles, each one's distance from the floor.
    """
    _turn_off_log_file()
    shapes = (*SEGMENTS, *(toes.segment for toes in body.toes))
    driven = JOINTS + body.hands + body.toes if has_motors else ()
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
      <actuator>{"".join(_motor(joint, body, servo) for joint in driven)}</actuator>
      <sensor>
        <subtreecom body="pelvis"/>
        {"".join(f'<framepos objtype="site" objname="{point}"/>' for point in SOLE_POINTS)}
        {"" if servo.cushion_m else "".join(map(_foot_height, FEET))}
      </sensor>
    </mujoco>""")


def _turn_off_log_file() -> None:
    """Keep MuJoCo from appending its warnings to MUJOCO_LOG.TXT in the working directory. They are still printed."""
    config = mujoco.MjLogConfig.get()
    config.logto_file = False
    config.set()


def _foot_height(foot: str) -> str:
    return f'<distance geom1="floor" geom2="{foot}" cutoff="{2 * CONTACT_M}"/>'


def _floor_contact(segment: str, cushion_m: float) -> str:
    hard = f'margin="{CONTACT_M}"' if segment in FEET else ""
    soft = f'margin="{cushion_m}" solimp="0.05 0.95 {1.5 * cushion_m}"'
    return f'<pair geom1="floor" geom2="{segment}" {soft if cushion_m else hard}/>'


def _segment(name: str, body: Body, servo: Servo) -> str:
    """The MJCF of the geoms, sites and child bodies of the segment that a joint moves."""
    tips = [tip for tip, joint in TIPS.items() if joint == name and not (body.toes and tip.endswith("toe"))]
    sites = (f'<site name="{tip}" pos="{text(body.offset(tip))}"/>' for tip in tips)
    children = (_child(joint, body, servo) for joint in JOINTS if joint.parent == name)
    toes = (_toes(joint, body, servo) for joint in body.toes if joint.parent == name)
    hands = (_hand(joint, body, servo) for joint in body.hands if joint.parent == name)
    return shapes_of(name, body) + "".join([*sites, *children, *toes, *hands])


def _hand(joint: Joint, body: Body, servo: Servo) -> str:
    return f"""<body name="{joint.name}">
      <joint name="{joint.name}" type="slide" axis="0 0 -1" {_range_and_armature(joint, body, servo)}/>
      {hand_shape(joint.name.partition("_")[0], body)}</body>"""


def _toes(joint: Joint, body: Body, servo: Servo) -> str:
    side = joint.name.partition("_")[0]
    tip = body.offset(f"{side}_toe") - body.forefoot(side)
    return f"""<body name="{joint.name}" pos="{text(body.forefoot(side))}">
      <joint name="{joint.name}" axis="0 1 0" {_range_and_armature(joint, body, servo)}/>
      {sphere(joint.segment, tip + TOE_RADIUS_M * UP, TOE_RADIUS_M, TOE_SHARE * body.mass("foot"))}
      <site name="{side}_toe" pos="{text(tip)}"/></body>"""


def _range_and_armature(joint: Joint, body: Body, servo: Servo) -> str:
    # Stable PD takes its damping from the velocity at the end of the step, which is to add step x kd to the joint's
    # inertia. Unlike MuJoCo's implicit integrators, this stays stable while a motor is at its torque limit.
    return f'range="{text(body.limits(joint))}" armature="{servo.step_s * servo.kd(joint)}"'


def _child(joint: Joint, body: Body, servo: Servo) -> str:
    kind = 'type="hinge" axis="0 1 0"' if joint.is_hinge else 'type="ball"'
    turn = "" if joint.neutral is None else f'axisangle="{text(joint.neutral)} {np.linalg.norm(joint.neutral)}"'
    return f"""<body name="{joint.name}" pos="{text(body.offset(joint.name))}" {turn}>
      <joint name="{joint.name}" {kind} {_range_and_armature(joint, body, servo)}/>
      {_segment(joint.name, body, servo)}</body>"""


def _motor(joint: Joint, body: Body, servo: Servo) -> str:
    kind, lowest = ("position", -body.torque(joint)) if joint.is_hinge else ("orientation", 0)
    gains = f'kp="{joint.kp}" kv="{servo.kd(joint)}"'
    return f'<{kind} joint="{joint.name}" {gains} forcerange="{lowest} {body.torque(joint)}"/>'
