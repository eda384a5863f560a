"""The result of a simulation: the humanoid's poses, the floor's forces on it, and its balance in each frame."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import compress
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from rallyflow.files import read_arrays
from rallyflow.motion.motion import Motion
from rallyflow.physics.body import FEET, POINTS, SEGMENTS
from rallyflow.physics.kinematics import forward_kinematics, pose_columns
from rallyflow.physics.reference import Reference
from rallyflow.skeletons.joints import SIDES

BEARERS = (*SIDES, "other")
"""The parts for which the floor's force is summed: the left foot, the right foot, and all other parts together."""


@dataclass(frozen=True)
class Simulation:
    """The humanoid's simulated motion and forces, in the reference's coordinates. Most arrays have a row per frame."""

    qpos: np.ndarray
    """(frames, 43) the simulated body's joint coordinates, as in `Reference.qpos`."""
    points: np.ndarray
    """(frames, points, 3) the positions of the body's points in metres, in the order of `POINTS`."""
    com: np.ndarray
    """(frames, 3) the position of the centre of mass, in metres."""
    forces: np.ndarray
    """(frames, 2, 3): the floor's mean force on the left and the right foot until the next frame, in body weights."""
    other_forces: np.ndarray
    """(frames, 3): the floor's mean force on all parts but the feet until the next frame, in body weights."""
    support_m: np.ndarray
    """(frames,): metres by which the centre of gravity lies inside the hull of the floor contacts."""
    fallen: np.ndarray
    """(frames,): the name of a part, neither foot nor support, that touches the floor before the next frame."""
    controls: np.ndarray
    """(steps, motors) the servos' targets at every simulation step: radians, or metres for a hand."""
    attempts: np.ndarray
    """(frames,): 1 where a frame's window was searched, and 0 where it was not, as the body had fallen."""
    motion: Motion
    """The simulated body's points as a motion, in the coordinates of the source motion."""
    seed: int
    steps: int
    """The number of time steps that the search simulated. An evaluation of the inverse dynamics counts as one."""
    simulator: str
    """The simulator of the search's candidates: `mujoco` or `warp`. The motion that is kept is always MuJoCo's."""

    def save(self, path: Path) -> None:
        """Write the simulation as an .npz file. It is also a motion file, which motions.tsv can name."""
        arrays: dict[str, Any] = {name: value for name, value in vars(self).items() if name != "motion"}
        np.savez(path, **arrays | self.motion.arrays())

    @classmethod
    def load(cls, path: Path) -> "Simulation":
        arrays = read_arrays(path)
        plain = {field.name: arrays[field.name] for field in fields(cls) if field.type is np.ndarray}
        seed, steps, simulator = int(arrays["seed"]), int(arrays["steps"]), str(arrays.get("simulator", "mujoco"))
        return cls(motion=Motion.load(path), seed=seed, steps=steps, simulator=simulator, **plain)


@dataclass(frozen=True)
class Loads:
    """The body's contacts with the floor, and the floor's forces, at one simulation step."""

    points: np.ndarray
    """(contacts, 2) where on the floor the contacts are, in metres."""
    forces: np.ndarray
    """(3, 3) the floor's force in newtons on the left foot, the right foot, and all other parts together."""
    touching: np.ndarray
    """(segments,): which of `SEGMENTS`, other than the feet, are on the floor."""

    def fallen(self, supports: np.ndarray) -> str:
        """The name of a part on the floor that is neither a foot nor among the (segments,) `supports`; else empty."""
        return next(compress(SEGMENTS, self.touching & ~supports), "")


def replay(
    reference: Reference,
    model: mujoco.MjModel,
    states: np.ndarray,
    controls: np.ndarray,
    attempts: np.ndarray,
    seed: int,
    steps: int,
    simulator: str,
) -> Simulation:
    """The `Simulation`, with forces and balance, of the body's `states`: the first, then that after each control."""
    steps_per_frame = len(controls) // (len(reference) - 1)
    qpos = states[::steps_per_frame, 1 : 1 + model.nq]
    kinematics = forward_kinematics(model, qpos)
    loads = list(find_loads(model, states, np.vstack([controls, controls[-1]])))
    forces = np.array([step.forces for step in loads]) / (-model.opt.gravity[2] * model.body_mass.sum())
    by_frame = [loads[step : step + steps_per_frame] for step in range(0, len(states), steps_per_frame)]
    support = [support_margin(com[:2], frame[0].points) for com, frame in zip(kinematics.com, by_frame, strict=True)]
    fallen = [
        next(filter(None, (step.fallen(supports) for step in frame)), "")
        for frame, supports in zip(by_frame, reference.supports, strict=True)
    ]
    frame_forces = np.array(
        [forces[at : at + steps_per_frame].mean(axis=0) for at in range(0, len(forces), steps_per_frame)]
    )
    return Simulation(
        qpos=qpos[:, pose_columns(model)[0]],
        points=kinematics.points,
        com=kinematics.com,
        forces=frame_forces[:, :2],
        other_forces=frame_forces[:, 2],
        support_m=np.array(support),
        fallen=np.array(fallen),
        controls=controls,
        attempts=attempts,
        motion=Motion(POINTS, reference.in_source_frame(kinematics.points), reference.fps, reference.start_s),
        seed=seed,
        steps=steps,
        simulator=simulator,
    )


def find_loads(model: mujoco.MjModel, states: np.ndarray, controls: np.ndarray) -> Iterator[Loads]:
    """The floor's contacts and forces in each of the body's states, by MuJoCo's forward dynamics."""
    data = mujoco.MjData(model)
    shapes = np.array([-1 if segment in FEET else model.geom(segment).id for segment in SEGMENTS])
    bodies = [model.body(body).name for body in range(model.nbody)]
    feet = np.array([np.isin(bodies, [f"{side}_ankle", f"{side}_ball"]) for side in SIDES])
    bearers = np.vstack([feet, ~feet.any(axis=0) & (np.arange(model.nbody) > 0)])
    for state, control in zip(states, controls, strict=True):
        mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        data.ctrl = control
        mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        touching = (shapes[:, None] == data.contact.geom2).any(axis=1)
        yield Loads(data.contact.pos[:, :2].copy(), bearers @ data.cfrc_ext[:, 3:], touching)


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
