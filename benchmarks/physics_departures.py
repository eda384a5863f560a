"""Which of our departures from the authors' code move CD and PSD: each is put back alone, and then all together.

The published set-up is shortened to the first 2 s, steps of 4 ms, 5 knots, and 24 candidates for 25 generations.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mujoco
import numpy as np
import pandas as pd

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.reading import read_motion
from rallyflow.physics import evolution, model, presets, simulator, trajectory_optimisation
from rallyflow.physics.body import FEET, UP, Body, Joint
from rallyflow.physics.kinematics import clearances
from rallyflow.physics.metrics import measure
from rallyflow.physics.presets import PAPER, Servo, cleaning_for
from rallyflow.physics.reference import Reference
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings

SEQUENCES = ("S9_Directions_1", "S11_Walking_1", "S9_Waiting_1")
SECONDS = 2
SHORT = replace(PAPER, servo=replace(PAPER.servo, step_s=0.004), population=24, iterations=25)
SETTINGS = PhysicsSettings(preset="paper", body="paper")
AUTHORS_MARGIN = PhysicsSettings(hull_margin_m=0.1)
DEPARTURES = ("self-collision", "axis limits", "target velocity", "velocity weight", "higher foot")
joint_motor, targets, replay = model._motor, simulator.Simulator.targets, trajectory_optimisation.replay


def colliding_model(body: Body, servo: Servo) -> mujoco.MjModel:
    """Limbs meet each other, and ball joints have no range."""
    built = model.build_model(body, servo)
    for masks in (built.geom_contype, built.geom_conaffinity, built.body_contype, built.body_conaffinity):
        masks[1:] = 1
    built.jnt_limited[built.jnt_type == mujoco.mjtJoint.mjJNT_BALL] = False
    return built


def replay_on_the_floor(reference: Reference, _: mujoco.MjModel, *search: Any) -> Any:
    """A limb that touches another is neither a fall nor a support."""
    return replay(reference, model.build_model(reference.body, SHORT.servo), *search)


def motor_for_each_axis(joint: Joint, body: Body, servo: Servo) -> str:
    if joint.is_hinge:
        return joint_motor(joint, body, servo)
    gains = f'kp="{joint.kp}" kv="{servo.kd(joint)}" forcerange="{-body.torque(joint)} {body.torque(joint)}"'
    return "".join(f'<position joint="{joint.name}" gear="{gear}" {gains}/>' for gear in ("1 0 0", "0 1 0", "0 0 1"))


def lagging_targets(self: simulator.Simulator, start: int, steps: int) -> np.ndarray:
    """The target's velocity enters at a fortieth."""
    servo = replace(self.preset.servo, damping_s=self.preset.servo.damping_s / 40)
    with patch.object(self, "preset", replace(self.preset, servo=servo)):
        return targets(self, start, steps)


def on_the_higher_foot(reference: Reference) -> Reference:
    """Lowered until the higher foot starts on the floor, if both are planted."""
    heights = clearances(model.build_model(reference.body, SHORT.servo), reference.qpos[:1], FEET)
    drop = heights.max() * reference.contacts[0].all() * UP
    qpos = reference.qpos - np.pad(drop, (0, reference.qpos.shape[1] - 3))
    return replace(reference, qpos=qpos, com=reference.com - drop, points=reference.points - drop)


@contextmanager
def put_back(departures: tuple[str, ...]) -> Iterator[None]:
    changes = {
        "self-collision": [
            (simulator, "build_model", colliding_model),
            (trajectory_optimisation, "replay", replay_on_the_floor),
        ],
        "axis limits": [(model, "_motor", motor_for_each_axis)],
        "target velocity": [(simulator.Simulator, "targets", lagging_targets)],
        "velocity weight": [(presets, "PAPER", replace(SHORT, weights=replace(SHORT.weights, velocity=5e-4)))],
    }
    with patch.object(presets, "PAPER", SHORT), patch.multiple(evolution, KNOTS=5, SIGMA=0.03), ExitStack() as stack:
        for change in (change for name in departures for change in changes.get(name, [])):
            stack.enter_context(patch.object(*change))
        yield


def score(reference: Reference, departures: tuple[str, ...], seed: int) -> dict[str, float]:
    reference = on_the_higher_foot(reference) if "higher foot" in departures else reference
    with put_back(departures):
        simulation = trajectory_optimisation.optimise(reference, SETTINGS, seed)
    scores, lenient = (measure(reference, simulation, settings) for settings in (SETTINGS, AUTHORS_MARGIN))
    return {name: float(scores[name]) for name in ("cd_mm", "psd_pct", "fell")} | {"psd_10_cm": lenient["psd_pct"]}


def main() -> None:
    variants = {"none": (), **{name: (name,) for name in DEPARTURES}, "all": DEPARTURES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sequences", nargs="+", default=SEQUENCES)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--only", nargs="+", choices=variants, default=variants)
    arguments = parser.parse_args()
    rows = []
    for sequence in arguments.sequences:
        source = read_motion(arguments.data / "h36m" / "mocap" / f"{sequence}.npy", fps=50, end=SECONDS)
        reference = retarget(clean_motion(source, cleaning_for(SETTINGS)), find_ground(source), SETTINGS)
        for name in arguments.only:
            for seed in arguments.seeds:
                rows.append({"put back": name, "sequence": sequence} | score(reference, variants[name], seed))
                print(rows[-1], flush=True)
    table = pd.DataFrame(rows)
    print(table.pivot_table("cd_mm", "put back", "sequence", sort=False).round(1).to_string(), end="\n\n")
    print(table.groupby("put back", sort=False).mean(numeric_only=True).round(1).to_string())


if __name__ == "__main__":
    main()
