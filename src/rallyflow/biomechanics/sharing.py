"""Estimate the ground reaction force at each point of floor contact, from the motion alone.

The motion gives the sum of these forces and of their moments. How they are shared is found frame by frame, by least
squares within the cones of friction. Each residual is divided by its standard deviation, a `SPREAD`.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

from rallyflow.biomechanics.contacts import Contacts
from rallyflow.biomechanics.dynamics import is_beyond, mass_centre, moment_about
from rallyflow.biomechanics.posture import Posture
from rallyflow.geometry.vectors import Z_AXIS, smoothstep
from rallyflow.motion.gaps import runs
from rallyflow.skeletons.joints import SIDES

FRICTION_EDGES = np.array([[1.0, 0, 1], [-1, 0, 1], [0, 1, 1], [0, -1, 1]])
"""The four edges of the friction pyramid. A ground force is a non-negative sum of them, so it never pulls."""
VERTICAL_SPREAD = 0.005
"""The standard deviation, in body weights, of the total vertical ground force from what the motion needs."""
SHEAR_SPREAD = 0.029
"""The standard deviation, in body weights, of the total horizontal ground force from what the motion needs."""
BALANCE_SPREAD_M = 0.012
"""The standard deviation of the ground's moment about the centre of mass from the needed one, in body-weight metres."""
HIP_SPREAD_M = 0.06
"""The prior standard deviation of a hip's torque, in body-weight metres. Priors on knees and ankles add nothing."""
POINT_SPREAD = 0.95
"""The prior standard deviation, in body weights, of the ground force on one firmly planted contact point."""
PIVOT_ABOVE_M = 0.85
"""The height in metres above the hips of the virtual pivot: the point at which people aim each foot's ground force."""
PIVOT_SPREAD_M = 0.1
"""The prior standard deviation of a foot's ground moment about the virtual pivot point, in body-weight metres."""
ROLL_S = 0.065
"""Standard deviation in seconds of the Gaussian filter over a foot's pressure, which rolls smoothly along the sole."""
ROLL_SPREAD_M = 0.004
"""The prior standard deviation of a foot's moment about its smoothed centre of pressure, in body-weight metres."""
AIRBORNE_M = (0.06, 0.12)
"""The heights in metres of the body's lowest point between which the estimated ground force fades to zero."""
MIN_PEAK = 0.3
"""The least peak ground force of a contact between two flight phases, in body weights. A smaller one is noise."""
UNLOADED = 0.02
"""The ground's upward force in body weights under which the body counts as unloaded."""


class _Moment(NamedTuple):
    """One term of the least-squares fit of ground forces: the moment of some contacts' forces about a point."""

    about: np.ndarray
    """(frames, 3) the point, in metres, about which a least-squares term takes the moment of the ground forces."""
    weights: np.ndarray
    """(contacts,) each floor contact's weight in a least-squares term: 1 / its standard deviation, or 0."""
    target: np.ndarray
    """(frames, 3) the target moment of a least-squares term of ground forces, divided by its standard deviation."""


def share_ground_force(posture: Posture, contacts: Contacts, needed: dict[str, np.ndarray]) -> np.ndarray:
    """(frames, contacts, 3) the ground's force on each contact, in body weights. `needed` is from `needed_wrenches`."""

    def torque(joint: str, about: np.ndarray, spread: float) -> _Moment:
        weights = np.array([is_beyond(segment, joint) for segment in contacts.segments]) / spread
        return _Moment(about, weights, moment_about(needed[joint], about) / spread)

    def aim(side: str, at: np.ndarray, spread: float) -> _Moment:
        return _Moment(at, contacts.of_foot(side) / spread, np.zeros_like(at))

    terms = [torque("pelvis", mass_centre(posture), BALANCE_SPREAD_M)]
    terms += [torque(f"{side}_hip", posture.points[f"{side}_hip"], HIP_SPREAD_M) for side in SIDES]
    terms += [aim(side, posture.points["pelvis"] + PIVOT_ABOVE_M * Z_AXIS, PIVOT_SPREAD_M) for side in SIDES]
    total = needed["pelvis"][:, :3]
    rough = _solve(contacts, total, terms)
    terms += [aim(side, _rolled_pressure(contacts, rough, side, posture.fps), ROLL_SPREAD_M) for side in SIDES]
    forces = _solve(contacts, total, terms) * (1 - smoothstep(contacts.clearance, *AIRBORNE_M))[:, None, None]
    upward = forces[..., 2].sum(axis=1)
    for frames in runs(upward > UNLOADED):
        forces[frames] *= upward[frames].max() > MIN_PEAK
    return forces * (upward > UNLOADED)[:, None, None]


def _rolled_pressure(contacts: Contacts, forces: np.ndarray, side: str, fps: float) -> np.ndarray:
    """(frames, 3) a foot's centre of pressure in metres, after smoothing each contact point's load over time."""
    own = contacts.of_foot(side)
    loads = gaussian_filter1d(forces[:, own, 2], ROLL_S * fps, axis=0, mode="nearest")
    shares = ((loads + 1e-9) * (contacts.sureness[:, own] + 1e-6))[..., None]
    return (shares * contacts.points[:, own]).sum(axis=1) / shares.sum(axis=1)


def _solve(contacts: Contacts, total: np.ndarray, terms: list[_Moment]) -> np.ndarray:
    """(frames, contacts, 3) the ground forces in body weights that best fit a total force and the terms' moments."""
    spreads = np.array([SHEAR_SPREAD, SHEAR_SPREAD, VERTICAL_SPREAD])
    about, weights = np.stack([term.about for term in terms], axis=1), np.array([term.weights for term in terms])
    targets = np.hstack([total / spreads, *(term.target for term in terms)])
    levers = np.cross(np.eye(3)[:, None], FRICTION_EDGES)
    forces = np.zeros_like(contacts.points)
    for frame, sureness in enumerate(contacts.sureness):
        down = np.flatnonzero(sureness > 1e-3)
        arms = (contacts.points[frame, down] - about[frame, :, None]) * weights[:, down, None]
        sums = np.tile((FRICTION_EDGES / spreads).T, len(down))
        moments = np.einsum("tpa,aem->tmpe", arms, levers).reshape(-1, sums.shape[1])
        sizes = np.einsum("pq,ea->paqe", np.diag(1 / sureness[down]), FRICTION_EDGES / POINT_SPREAD)
        matrix = np.vstack([sums, moments, sizes.reshape(-1, sums.shape[1])])
        amounts, _ = nnls(matrix, np.append(targets[frame], np.zeros(3 * len(down))), maxiter=100 * len(matrix))
        forces[frame, down] = amounts.reshape(len(down), -1) @ FRICTION_EDGES
    return forces
