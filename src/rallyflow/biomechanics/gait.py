"""The heel strikes and toe-offs of a walk or a run, from the ground's force on each foot, and its gait cycles."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from rallyflow.biomechanics.loads import Loads
from rallyflow.biomechanics.posture import Columns, Posture
from rallyflow.biomechanics.smoothing import rate
from rallyflow.geometry.vectors import X_AXIS, length, unit
from rallyflow.motion.gaps import runs
from rallyflow.skeletons.joints import SIDES

DOWN = 0.05
"""The vertical ground force in body weights over which a foot is in stance."""
MIN_PEAK = 0.5
"""The least peak vertical force of a step, in body weights. A foot that only brushes the floor bears less."""
MIN_SWING_S = 0.12
"""The shortest swing phase of a gait, in seconds. A foot that is unloaded for less has not left the floor."""
MIN_STEP_S = 0.1
"""The shortest step of a gait, in seconds. Feet that land or leave closer together make a jump."""
MAX_STRIDE_S = 2.5
"""The most seconds from one heel strike to the next of that foot, in the slowest gait."""
MIN_PACE_M_S = 0.3
"""The least forward speed of the pelvis over the floor, in m/s, at which a motion counts as gait."""
MIN_AHEAD = 0.8
"""The least cosine of the angle between the pelvis's heading and its path in a gait. More sideways is a shuffle."""
PACE_S = 1.0
"""Seconds over which the pelvis's velocity and heading are averaged: a stride, so that its sway cancels."""
CYCLE_PCT = np.arange(101)


@dataclass(frozen=True)
class Steps:
    """One foot's heel strikes, toe-offs and gait cycles, as times in seconds on the motion file's clock."""

    strikes: np.ndarray
    toe_offs: np.ndarray
    cycles: list[tuple[float, float]]
    """Each gait cycle's start and end: heel strike to heel strike, with one toe-off and one other strike between."""

    def over_cycle(self, time: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(cycles, 101) a time series resampled at each percentage of each gait cycle."""
        return np.array([np.interp(np.interp(CYCLE_PCT, (0, 100), cycle), time, values) for cycle in self.cycles])

    @property
    def stance_pct(self) -> float:
        """The stance phase's mean percentage of a gait cycle: the part before its toe-off."""
        offs = self.toe_offs[np.searchsorted(self.toe_offs, [start for start, _ in self.cycles])]
        starts, ends = np.transpose(self.cycles)
        return float(100 * np.mean((offs - starts) / (ends - starts)))


def find_gait(loads: Loads, is_told: np.ndarray) -> dict[str, Steps]:
    """Each foot's heel strikes, toe-offs and gait cycles, where the body travels and `is_told` marks a known force."""
    time, is_gait = loads.posture.time, _goes_ahead(loads.posture) & is_told
    left, right = (_events(time, force) for force in loads.feet[..., 2].T)

    def in_gait(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        is_alone = np.searchsorted(other, own - MIN_STEP_S) == np.searchsorted(other, own + MIN_STEP_S)
        return own[is_alone & (np.interp(own, time, is_gait) == 1)]

    gait = {}
    for side, own, other in zip(SIDES, (left, right), (right, left), strict=True):
        strikes, toe_offs = map(in_gait, own, other)
        cycles = [
            (start, end)
            for start, end in pairwise(strikes.tolist())
            if end - start < MAX_STRIDE_S
            and all(np.ptp(np.searchsorted(events, (start, end))) == 1 for events in (toe_offs, own[1], other[0]))
        ]
        gait[side] = Steps(strikes, toe_offs, cycles)
    return gait


def gait_columns(gait: dict[str, Steps], time: np.ndarray) -> Columns:
    """The gait columns of angles.csv: 1 at each heel strike and toe-off, and each frame's percentage of its cycle."""
    columns = {}
    for side, steps in gait.items():
        for name, events in (("heel_strike", steps.strikes), ("toe_off", steps.toe_offs)):
            frames = np.interp(events, time, np.arange(len(time))).round()
            columns[f"{side}_{name}"] = 1.0 * np.isin(np.arange(len(time)), frames)
        columns[f"{side}_cycle_pct"] = share = np.full(len(time), np.nan)
        for cycle in steps.cycles:
            within = slice(*np.searchsorted(time, cycle))
            share[within] = np.interp(time[within], cycle, (0, 100))
    return columns


def _events(time: np.ndarray, force: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A foot's heel-strike and toe-off times in seconds: where its vertical force rises and falls through `DOWN`."""
    is_down = force > DOWN
    for frames in runs(~is_down):
        if frames.start and frames.stop < len(time) and time[frames.stop] - time[frames.start] < MIN_SWING_S:
            is_down[frames] = True
    stances = [
        frames
        for frames in runs(is_down)
        if force[frames].max() > MIN_PEAK or {0, len(time) - 1} & {frames[0], frames[-1]}
    ]
    rises = [[frames.start - 1, frames.start] for frames in stances if frames.start]
    falls = [[frames.stop, frames.stop - 1] for frames in stances if frames.stop < len(time)]
    strikes, toe_offs = (np.array([np.interp(DOWN, force[at], time[at]) for at in each]) for each in (rises, falls))
    return strikes, toe_offs


def _goes_ahead(posture: Posture) -> np.ndarray:
    """(frames,) whether the body travels forward over the floor, at a walking speed or more."""
    pelvis = np.hstack(
        [rate(posture.points["pelvis"], posture.fps) - posture.belt, posture.orientations["pelvis"].apply(X_AXIS)]
    )
    steady = uniform_filter1d(pelvis, max(round(PACE_S * posture.fps), 1), axis=0)
    velocity, heading = steady[:, :2], unit(steady[:, 3:5])
    return np.vecdot(velocity, heading) > np.maximum(MIN_PACE_M_S, MIN_AHEAD * length(velocity))
