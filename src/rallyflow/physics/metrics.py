"""The paper's scores of a simulation, and its first failure."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rallyflow.motion.contacts import foot_skate_pct, penetration_mm
from rallyflow.motion.gaps import runs
from rallyflow.motion.motion import Motion
from rallyflow.motion.synchrony import synchronised
from rallyflow.physics.body import FEET, POINTS, SOLES
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.physics.vigour import usual_error

STATIONARY_M_S = 0.25
"""The speed in m/s of the reference's centre of mass under which the body must be balanced, as in the paper."""
MAX_COM_ERROR_M = 0.1
"""The error in metres from which the simulated centre of mass has strayed. Motion capture is followed far closer."""
STRAY_RATIO = 5
"""The multiple of the usual error for a motion's vigour from which the simulated centre of mass has strayed."""
LOST_BALANCE_S = 0.4
"""Seconds for which a still body must be out of balance to have failed. A slow step unbalances people for less."""
TOPPLE_S = 1.0
"""Seconds within which a body must stray or fall after a loss of balance, for that loss to count as the cause."""
SLIDING_M_S = 0.4
"""The speed in m/s from which feet that move under load, for most of a stride, are sliding."""
JOG_M_S = 2.0
"""The speed of a jog in m/s, above which a loaded sole seems to move as it rolls."""
ROLLING = 0.5
"""The share of the body's speed beyond a jog's at which a runner's loaded soles seem to move at 25 fps."""
STRIDE_S = 1.2
"""Seconds that a walker's two steps take."""


@dataclass(frozen=True)
class Failure:
    """When and where a simulation went wrong. It reads "The {part} {reason}"."""

    frame: int
    part: str
    reason: str


def measure(
    reference: Reference, simulation: Simulation, settings: PhysicsSettings, truth: Motion | None = None
) -> dict[str, Any]:
    """A simulation's scores, such as CD and PSD, on the source's clock. Foot skate takes its contacts from `truth`."""
    source = Motion(reference.source_joints, reference.source, reference.fps, reference.start_s)
    frames = len(reference)
    fall = first_fall(simulation)
    balanced_frames = frames - int(unbalanced(reference, simulation, settings).sum())
    psd = min(balanced_frames, fall.frame if fall else frames)
    failure = first_failure(reference, simulation, settings)
    return {
        "frames": frames,
        "cd_mm": float(1000 * com_error(reference, simulation).mean()),
        "psd": psd,
        "psd_pct": 100 * psd / frames,
        "footskate_pct": foot_skate_pct(*synchronised(source, truth)) if truth else foot_skate_pct(source),
        "penetration_mm": penetration_mm(source),
        "slide_mm_s": float(1000 * loaded_foot_speed(reference, simulation).mean()),
        "fell": fall is not None,
        "fall_s": fall and round(reference.start_s + fall.frame / reference.fps, 6),
        "failure_s": failure and round(reference.start_s + failure.frame / reference.fps, 6),
        "failure_part": failure and failure.part,
        "failure_reason": failure and failure.reason,
        "floor_m": reference.floor_m,
        "hull_margin_m": settings.hull_margin_m,
        "preset": settings.preset,
        "simulator": simulation.simulator,
        "seed": simulation.seed,
        "steps": simulation.steps,
    }


def com_error(reference: Reference, simulation: Simulation) -> np.ndarray:
    """(frames,) metres between the simulated centre of mass and the reference's. Their mean is CD (equation 9)."""
    return np.linalg.norm(simulation.com - reference.com, axis=1)


def loaded_foot_speed(reference: Reference, simulation: Simulation) -> np.ndarray:
    """(frames, 2) m/s at which each foot of the reference moves over the floor, weighted by the simulated foot's load.

    The weights average 1. Of heel and toe the slower counts. Unlike foot skate, this does not take a foot that swings
    low for one that slides.
    """
    soles = reference.points[:, SOLES, :2]
    speeds = np.linalg.norm(np.gradient(soles, axis=0), axis=2).reshape(-1, 2, 2).min(axis=2) * reference.fps
    loads = simulation.forces[..., 2]
    return speeds * loads / max(loads.mean(), 1e-9)


def stationary(reference: Reference) -> np.ndarray:
    """(frames,) whether the reference's centre of mass is nearly still."""
    return np.linalg.norm(np.gradient(reference.com, axis=0), axis=1) * reference.fps < STATIONARY_M_S


def unbalanced(reference: Reference, simulation: Simulation, settings: PhysicsSettings) -> np.ndarray:
    """(frames,) whether a still body's weight is outside its floor contacts. Their count is N of equation 10."""
    return stationary(reference) & (simulation.support_m < -settings.hull_margin_m)


def first_fall(simulation: Simulation) -> Failure | None:
    """The simulated body's first fall, if any: a touch of the floor by a part that is neither a foot nor a support."""
    frames = np.flatnonzero(simulation.fallen)
    return Failure(int(frames[0]), str(simulation.fallen[frames[0]]), "touched the floor") if len(frames) else None


def first_failure(reference: Reference, simulation: Simulation, settings: PhysicsSettings) -> Failure | None:
    """A simulation's first failure: a fall, a body that strays, the loss of balance before either, or sliding feet."""
    lost = _earliest(first_fall(simulation), _com_strays(reference, simulation))
    cause = lost and _lost_balance(reference, simulation, settings, lost.frame)
    return _earliest(lost, cause, _sliding(reference, simulation))


def _earliest(*failures: Failure | None) -> Failure | None:
    return min(filter(None, failures), key=lambda failure: failure.frame, default=None)


def _com_strays(reference: Reference, simulation: Simulation) -> Failure | None:
    frames = np.flatnonzero(
        com_error(reference, simulation) > np.maximum(MAX_COM_ERROR_M, STRAY_RATIO * usual_error(reference.com))
    )
    if not len(frames):
        return None
    frame = int(frames[0])
    error = simulation.com[frame] - reference.com[frame]
    vertical_way = "above" if error[2] > 0 else "below"
    way = "beside" if np.hypot(*error[:2]) > abs(error[2]) else vertical_way
    furthest = np.linalg.norm(simulation.points[frame] - reference.points[frame], axis=1).argmax()
    reason = f"could not keep up, and the body strayed {100 * np.linalg.norm(error):.0f} cm {way} the reference"
    return Failure(frame, POINTS[furthest].replace("_", " "), reason)


def _lost_balance(reference: Reference, simulation: Simulation, settings: PhysicsSettings, end: int) -> Failure | None:
    """A lasting loss of balance that leads to the frame `end`, in which the body strays or falls."""
    lasting = (
        run for run in runs(unbalanced(reference, simulation, settings)) if len(run) >= LOST_BALANCE_S * reference.fps
    )
    frame = next((run.start for run in lasting if run.start <= end <= run.stop + TOPPLE_S * reference.fps), None)
    if frame is None:
        return None
    loaded = FEET[simulation.forces[frame, :, 2].argmax()]
    return Failure(frame, loaded, "bore the weight of a still body whose centre of gravity lay outside its support")


def _sliding(reference: Reference, simulation: Simulation) -> Failure | None:
    """The first time that the reference's feet slide under load, if that is before any fall of the simulated body."""
    fall = first_fall(simulation)
    length = round(STRIDE_S * reference.fps)
    travel = np.linalg.norm(np.gradient(reference.com[:, :2], axis=0), axis=1, keepdims=True) * reference.fps
    speeds = (loaded_foot_speed(reference, simulation) - ROLLING * np.maximum(travel - JOG_M_S, 0))[
        : fall.frame if fall else None
    ]
    for frame in range(len(speeds) - length + 1):
        stride = speeds[frame : frame + length]
        if np.median(stride.mean(axis=1)) > SLIDING_M_S:
            onset = frame + int(np.argmax(stride.mean(axis=1) > SLIDING_M_S))
            return Failure(onset, FEET[speeds[onset].argmax()], "began to slide while it had to bear weight")
    return None
