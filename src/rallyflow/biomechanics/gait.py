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
"""Body weights over which a foot is down."""
MIN_PEAK = 0.5
"""Body weights that a foot bears at some time in a step. A foot that only brushes the floor bears less."""
MIN_SWING_S = 0.12
"""The shortest swing in seconds. A foot that is unloaded for less time has not left the floor."""
MIN_STEP_S = 0.1
"""The shortest step in seconds. Feet that land or leave closer together make a jump."""
MAX_STRIDE_S = 2.5
"""The most seconds from one heel strike to the next of that foot, in the slowest gait."""
MIN_PACE_M_S = 0.3
"""The speed over the floor of the slowest walk, in m/s."""
MIN_AHEAD = 0.8
"""The least cosine of the angle between the pelvis's heading and its path in a gait. More sideways is a shuffle."""
PACE_S = 1.0
"""Seconds over which the pelvis's velocity and heading are averaged: a stride, so that its sway cancels."""
CYCLE_PCT = np.arange(101)


@dataclass(frozen=True)
class Steps:
    """One foot's gait. Times are seconds on the source's clock."""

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
    """By side, the steps within the frames whose ground force `is_told`. Other motions have none."""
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
    """1 in the frame of each event, and the percentage of the gait cycle in each frame that is in a whole one."""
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
    """The times at which a foot's upward force rises through `DOWN`, and at which it falls through it."""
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
    """(frames,): whether the body travels over the floor the way that it faces."""
    pelvis = np.hstack(
        [rate(posture.points["pelvis"], posture.fps) - posture.belt, posture.orientations["pelvis"].apply(X_AXIS)]
    )
    steady = uniform_filter1d(pelvis, max(round(PACE_S * posture.fps), 1), axis=0)
    velocity, heading = steady[:, :2], unit(steady[:, 3:5])
    return np.vecdot(velocity, heading) > np.maximum(MIN_PACE_M_S, MIN_AHEAD * length(velocity))
