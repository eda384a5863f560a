"""What the humanoid did."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from rallyflow.files import read_arrays
from rallyflow.motion.motion import FORMAT_KEY, FORMAT_VERSION, Motion
from rallyflow.physics.angles import QPOS
from rallyflow.physics.body import POINTS
from rallyflow.physics.contacts import find_contacts, support_margin
from rallyflow.physics.model import forward_kinematics
from rallyflow.physics.reference import Reference


@dataclass(frozen=True)
class Simulation:
    """One row for each frame of the reference, in the reference's coordinates."""

    qpos: np.ndarray
    points: np.ndarray
    com: np.ndarray
    forces: np.ndarray
    """(frames, 2, 3): the floor's mean force on the left and the right foot until the next frame, in body weights."""
    support_m: np.ndarray
    """(frames,): how far the centre of gravity lies inside the hull of the floor contacts."""
    fallen: np.ndarray
    """(frames,): the name of a part other than a foot that touches the floor before the next frame, or no text."""
    controls: np.ndarray
    """(steps, 28): the motors' targets at every step."""
    motion: Motion
    """`points` in the coordinates of the source motion."""
    seed: int
    steps: int
    """How many the search simulated."""

    def save(self, path: Path) -> None:
        """The file is also a motion file, which a sheet can name."""
        arrays: dict[str, Any] = {name: value for name, value in vars(self).items() if name != "motion"}
        arrays |= vars(self.motion) | {FORMAT_KEY: FORMAT_VERSION}
        np.savez(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Simulation":
        arrays = read_arrays(path)
        plain = {name: arrays[name] for name in ("qpos", "points", "com", "forces", "support_m", "fallen", "controls")}
        return cls(motion=Motion.load(path), seed=int(arrays["seed"]), steps=int(arrays["steps"]), **plain)


def record(
    reference: Reference, model: mujoco.MjModel, states: np.ndarray, controls: np.ndarray, seed: int, steps: int
) -> Simulation:
    """From the first state and that after each of the controls."""
    every = len(controls) // (len(reference) - 1)
    qpos = states[::every, 1 : 1 + QPOS]
    kinematics = forward_kinematics(model, qpos)
    contacts = list(find_contacts(model, states, np.vstack([controls, controls[-1]])))
    frames = [contacts[step : step + every] for step in range(0, len(states), every)]
    hulls = [frame[0].points for frame in frames]
    weight = -model.opt.gravity[2] * model.body_mass.sum()
    return Simulation(
        qpos=qpos,
        points=kinematics.points,
        com=kinematics.com,
        forces=np.array([np.mean([step.forces for step in frame], axis=0) for frame in frames]) / weight,
        support_m=np.array([support_margin(com[:2], hull) for com, hull in zip(kinematics.com, hulls, strict=True)]),
        fallen=np.array([next((step.fallen for step in frame if step.fallen), "") for frame in frames]),
        controls=controls,
        motion=Motion(POINTS, reference.in_source_frame(kinematics.points), reference.fps),
        seed=seed,
        steps=steps,
    )
