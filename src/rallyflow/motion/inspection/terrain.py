"""Check whether the ground under a body changes height: a vertical drift of the poses, a slope or stairs.

While a body is borne, its lowest point shows the height of the ground. Where that height changes, the planted foot
tells why: on stairs it rests, and in a faulty motion it moves up or down with the rest.
"""

import numpy as np
from scipy.ndimage import binary_opening
from scipy.stats import theilslopes

from rallyflow.geometry.vectors import length
from rallyflow.motion.gaps import runs
from rallyflow.motion.ground import MAX_TILT, ON_FLOOR_M, STEP_M
from rallyflow.motion.inspection.findings import Finding, Grade, Limit, odd_frames
from rallyflow.motion.inspection.stance import FPS, Stance

MIN_BORNE_S = 0.3
"""The least seconds for which a body must be supported, not in flight, to test the ground's height for a trend."""
DRIFT_M_S = Limit(doubt=0.025, fault=0.03)
"""The thresholds in m/s on the speed at which planted feet rise or sink, beyond what a tilted capture explains."""
TILT_M_S = 0.015
"""The speed in m/s of rising or sinking that a tilted capture explains in a walk. More would hide a drift."""
USUAL_TILT = 0.008
"""The slope, as rise over run, that is put down to a tilted capture before a runner's rise counts as drift."""
MIN_DRIFT_M = 0.06
"""The least total rise or fall of the ground in metres that counts as drift. Less is a change from heel to toe."""
DRIFT_SCATTER = 0.2
"""The largest scatter of the ground's height about a linear trend, at its 80th percentile, as a share of the trend."""
ALOFT_M = 0.09
"""The height in metres of its soles at which a body has left the floor."""
TIPTOE_M = 0.06
"""Metres by which an ankle can rise with the foot still on the floor, for a skeleton that has no toes."""
MIN_FLIGHT_S = 0.2
"""The least seconds in the air from which a body's acceleration in flight is measured."""
RESTING_M_S = 0.25
"""The speed in m/s under which a joint may be resting on something."""
FOOTHOLD_S = 0.15
"""The least seconds for which a body must rest above or below the floor for that height to count as other ground."""
HANDHOLD_S = 0.5
"""Seconds for which a hand or a hip must rest to bear the body. They often stand still for a moment by chance."""
SAME_SPOT_M = 0.1
"""Metres within which two footfalls are on one spot: under half of a stair's tread."""
CLIMB_M = 0.6
"""The least distance in metres, along or upwards, that a body must cover for a steady rise to be stairs or a ramp."""
MIN_RAMP = 0.05
"""The gentlest slope, as rise over run, that can count as a real ramp and not as a vertical drift of the poses."""
CARRIED_SHARE = 0.5
"""The share of the ground's apparent vertical speed over which a planted foot drifts with it, and is on no step."""
JUMPED_SHARE = 0.5
"""The share of a change of level over which, if it is made in flight, the body has jumped to the other level."""
UPWARD_WEIGHT = 0.3
"""The weight of vertical against horizontal speed in choosing the planted foot: low, as drift is under test."""
MOST_SAMPLES = 300
"""The most frames to which the Theil-Sen line of the ground's height is fitted, since its cost is their square."""


def changing_ground(stance: Stance) -> Finding | None:
    """The finding that the floor under a motion drifts vertically, or that the ground is not level; or None."""
    return _steady_change(stance) or _other_level(stance)


def _steady_change(stance: Stance) -> Finding | None:
    """The finding, if any, of ground that rises or falls throughout: a drift, or else a slope or a flight of stairs."""
    borne = np.flatnonzero(stance.borne)
    if len(borne) < MIN_BORNE_S * FPS:
        return None
    borne = borne[:: len(borne) // MOST_SAMPLES + 1]
    heights = stance.footing[borne]
    line = theilslopes(heights, borne / FPS, method="joint")
    whole = abs(line.slope) * np.ptp(borne) / FPS
    scatter = np.quantile(np.abs(heights - line.intercept - line.slope * borne / FPS), 0.8)
    distance = length(stance.com[-1, :2] - stance.com[0, :2])
    speed = distance * FPS / len(stance.com)
    by_tilt = np.clip(TILT_M_S, USUAL_TILT * speed, MAX_TILT * speed)
    excess = DRIFT_M_S.excess(np.array([abs(line.slope) - by_tilt]), FPS)
    if whole < MIN_DRIFT_M or scatter > DRIFT_SCATTER * whole or not (excess or whole > 2 * STEP_M):
        return None
    frames = range(len(stance.com))
    if whole > MIN_RAMP * distance and not _is_carried(stance, frames, line.slope):
        travels = max(whole, distance) > CLIMB_M
        return _uneven(stance, frames, np.sign(line.slope) * whole) if whole > STEP_M and travels else None
    if not excess and not _is_carried(stance, frames, line.slope):
        return None
    way = "rise" if line.slope > 0 else "sink"
    what = (
        f"the floor drifts: planted feet {way} by {100 * abs(line.slope):.1f} cm a second, {100 * whole:.0f} cm in all"
    )
    return Finding.during(
        stance.motion, frames, "drift", excess.grade if excess else Grade.DOUBT, what, stance.foot_joints
    )


def _other_level(stance: Stance) -> Finding | None:
    """The finding that a body stepped, jumped or climbed to a rest above or below the floor; or None."""
    heights = stance.lowest - stance.floor
    on_a_foot = stance.unrest[:, stance.feet].min(axis=1) < RESTING_M_S
    rests = stance.borne & (on_a_foot | _held_up(stance, RESTING_M_S))
    for away in runs((heights > aloft_m(stance)) | (heights < -2 * ON_FLOOR_M)):
        held = [run for run in runs(rests[away] & (np.abs(heights[away]) > STEP_M)) if len(run) >= FOOTHOLD_S * FPS]
        if not held:
            continue
        arrival = away.start + held[0].start
        on_floor = np.flatnonzero(rests & (np.abs(heights) < 2 * ON_FLOOR_M))
        if _stands_where_it_stood(stance, away.start + np.array(held[0]), on_floor):
            continue
        before, after = on_floor[on_floor < arrival], on_floor[on_floor > arrival]
        if len(before):
            start, end = before[-1], arrival
        elif len(after):
            start, end = away.start + held[-1][-1], after[0]
        else:
            continue
        rate = (heights[end] - heights[start]) * FPS / (end - start)
        in_flight = np.diff(heights[start : end + 1])[_flies(stance)[start:end]].sum()
        jumps = in_flight / (heights[end] - heights[start]) > JUMPED_SHARE
        if jumps or not _is_carried(stance, range(start, end + 1), rate, by_hands=heights[arrival] > 0):
            there = heights[away][rests[away]]
            return _uneven(stance, away, there[np.abs(there).argmax()])
    return None


def _stands_where_it_stood(stance: Stance, frames: np.ndarray, others: np.ndarray) -> bool:
    """Whether the lower foot rests in `frames` on a spot where it also rests in `others`: no spot has two heights."""
    ankles = stance.columns("ankle")
    lower = np.array(ankles)[stance.undersides[:, ankles].argmin(axis=1)]
    every = np.arange(len(lower))
    spots, rests = stance.motion.positions[every, lower, :2], stance.unrest[every, lower] < RESTING_M_S
    frames, others = frames[rests[frames]], others[rests[others]]
    return bool(
        len(frames) and len(others) and length(spots[others] - np.median(spots[frames], axis=0)).min() < SAME_SPOT_M
    )


def _is_carried(stance: Stance, frames: range, rate: float, by_hands: bool = False) -> bool:
    """Whether a supported body's planted foot itself rises at about `rate` m/s, as in a drift and not on stairs.

    With `by_hands`, a hand or a hip that rests may bear the body in its place.
    """
    borne = np.array(frames)[~_flies(stance)[frames]]
    if not len(borne):
        return False
    feet = stance.velocities[borne][:, stance.feet]
    rising = feet[np.arange(len(borne)), length(feet * (1, 1, UPWARD_WEIGHT)).argmin(axis=1), 2] / rate
    if by_hands:
        rising *= ~_held_up(stance, min(CARRIED_SHARE * abs(rate), RESTING_M_S))[borne]
    return bool(max(np.median(rising), rising.mean()) > CARRIED_SHARE)


def _flies(stance: Stance) -> np.ndarray:
    """(frames,) whether a body is in a flight of `MIN_FLIGHT_S` or more, by the upward force that it needs."""
    return binary_opening(~stance.borne, np.ones(odd_frames(MIN_FLIGHT_S, FPS), bool))


def _held_up(stance: Stance, speed: float) -> np.ndarray:
    """(frames,) whether a hand or a hip stays under `speed` m/s long enough to be supporting the body."""
    slow = stance.unrest[:, stance.columns("wrist", "hip")] < speed
    return binary_opening(slow, np.ones((odd_frames(HANDHOLD_S, FPS), 1), bool)).any(axis=1)


def _uneven(stance: Stance, frames: range, height: float) -> Finding:
    what = (
        f"the body gets {100 * abs(height):.0f} cm {'above' if height > 0 else 'below'} the floor by resting on "
        "something else, such as stairs, a slope or furniture"
    )
    return Finding.during(stance.motion, frames, "stairs", Grade.OUTSIDE, what)


def aloft_m(stance: Stance) -> float:
    """The height in metres of a body's lowest point over which it is surely airborne; more if it has no toes."""
    return ALOFT_M + (0 if stance.has_soles else TIPTOE_M)
