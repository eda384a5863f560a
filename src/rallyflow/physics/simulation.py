"""What the humanoid did: its poses, its contacts with the floor, and whether those were under its weight."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from rallyflow.files import read_arrays
from rallyflow.motion.motion import FORMAT_KEY, FORMAT_VERSION, Motion
from rallyflow.physics.body import FEET, POINTS
from rallyflow.physics.kinematics import QPOS_SIZE, forward_kinematics
from rallyflow.physics.reference import Reference


@dataclass(frozen=True)
class Simulation:
    """One row for each frame of the reference, in the reference's coordinates."""

    qpos: np.ndarray
    """(frames, 43), as in `Reference`."""
    points: np.ndarray
    """(frames, points, 3) metres, in the order of `POINTS`."""
    com: np.ndarray
    """(frames, 3) metres: the centre of mass."""
    forces: np.ndarray
    """(frames, 2, 3): the floor's mean force on the left and the right foot until the next frame, in body weights."""
    support_m: np.ndarray
    """(frames,): metres by which the centre of gravity lies inside the hull of the floor contacts."""
    fallen: np.ndarray
    """(frames,): the name of a part other than a foot that touches the floor before the next frame, or no text."""
    controls: np.ndarray
    """(steps, 28): the motors' targets at every step."""
    motion: Motion
    """`points` in the coordinates of the source motion."""
    seed: int
    steps: int
    """How many steps the search simulated."""

    def save(self, path: Path) -> None:
        """Write an .npz file that is also a motion file, which a sheet can name."""
        arrays: dict[str, Any] = {name: value for name, value in vars(self).items() if name != "motion"}
        arrays |= vars(self.motion) | {FORMAT_KEY: FORMAT_VERSION}
        np.savez(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Simulation":
        arrays = read_arrays(path)
        plain = {name: arrays[name] for name in ("qpos", "points", "com", "forces", "support_m", "fallen", "controls")}
        return cls(motion=Motion.load(path), seed=int(arrays["seed"]), steps=int(arrays["steps"]), **plain)


@dataclass(frozen=True)
class Contacts:
    """How the body meets the floor at one step."""

    points: np.ndarray
    """(contacts, 2) metres: where on the floor they are."""
    forces: np.ndarray
    """(2, 3): the floor's force on the left and the right foot, in newtons."""
    fallen: str
    """A part on the floor that is not a foot, or no text."""


def replay(
    reference: Reference, model: mujoco.MjModel, states: np.ndarray, controls: np.ndarray, seed: int, steps: int
) -> Simulation:
    """The simulation that goes through `states`: the first one, then that after each of the controls."""
    steps_per_frame = len(controls) // (len(reference) - 1)
    qpos = states[::steps_per_frame, 1 : 1 + QPOS_SIZE]
    kinematics = forward_kinematics(model, qpos)
    contacts = list(find_contacts(model, states, np.vstack([controls, controls[-1]])))
    by_frame = [contacts[step : step + steps_per_frame] for step in range(0, len(states), steps_per_frame)]
    forces = np.array([np.mean([step.forces for step in frame], axis=0) for frame in by_frame])
    support = [support_margin(com[:2], frame[0].points) for com, frame in zip(kinematics.com, by_frame, strict=True)]
    fallen = [next((step.fallen for step in frame if step.fallen), "") for frame in by_frame]
    body_weight = -model.opt.gravity[2] * model.body_mass.sum()
    return Simulation(
        qpos=qpos,
        points=kinematics.points,
        com=kinematics.com,
        forces=forces / body_weight,
        support_m=np.array(support),
        fallen=np.array(fallen),
        controls=controls,
        motion=Motion(POINTS, reference.in_source_frame(kinematics.points), reference.fps),
        seed=seed,
        steps=steps,
    )


def find_contacts(model: mujoco.MjModel, states: np.ndarray, controls: np.ndarray) -> Iterator[Contacts]:
    """The contacts that MuJoCo finds in each state."""
    data = mujoco.MjData(model)
    feet = [model.geom(foot).id for foot in FEET]
    for state, control in zip(states, controls, strict=True):
        mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        data.ctrl = control
        mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        fallen = next((model.geom(geom).name for geom in data.contact.geom2.tolist() if geom not in feet), "")
        yield Contacts(data.contact.pos[:, :2].copy(), data.cfrc_ext[model.geom_bodyid[feet], 3:], fallen)


def support_margin(point: np.ndarray, corners: np.ndarray) -> float:
    """How far a 2D point lies inside the convex hull of (corners, 2): negative outside, and -inf with no corner.

    Unlike Qhull, this takes one corner or several in a line, which is how a foot stands on its heel or its edge.
    """
    if len(corners) == 0:
        return -np.inf
    # The signed distance is the least reach of the hull past the point, over all directions. It is found along the
    # normal of an edge or on the way from a corner, so only those directions are tried.
    offsets = corners - point
    edges = (corners[:, None] - corners).reshape(-1, 2)
    directions = np.vstack([edges[:, ::-1] * (1, -1), -offsets, [1, 0]])
    lengths = np.linalg.norm(directions, axis=1)
    reaches = (directions @ offsets.T).max(axis=1)
    return float((reaches[lengths > 0] / lengths[lengths > 0]).min())
