"""Check a motion's height: for penetration of the floor, and for flight that does not follow gravity."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter

from rallyflow.geometry.vectors import length
from rallyflow.motion.gaps import runs
from rallyflow.motion.inspection.findings import Finding, Limit, odd_frames
from rallyflow.motion.inspection.stance import FPS, Stance
from rallyflow.motion.inspection.terrain import MIN_FLIGHT_S, aloft_m
from rallyflow.tennis import GRAVITY

SUNK_M = Limit(doubt=0.07, fault=0.08, lasting_s=0.15, at_ends=True)
"""The thresholds in metres on a foot's penetration of the floor."""
TOE_DIP_M = 0.04
"""The most metres by which a toe may count as deeper in the floor than its ankle, or up to twice this under a high
ankle. Retargeting often points a toe into the floor."""
LACKING_GRAVITY = Limit(doubt=0.5, fault=0.6)
"""The thresholds on the share of gravity that an airborne body's acceleration lacks. Half speed gives 0.75."""
EXCESS_GRAVITY = Limit(doubt=0.6, fault=0.9)
"""The thresholds on an airborne body's acceleration beyond gravity or sideways, in g. Playing at 1.5x gives 1.25."""
MIN_FLOAT_S = 0.3
"""The least seconds in the air for a body to count as floating. Less may be a capture's feet lagging at a landing."""


def sinking(stance: Stance) -> Iterator[Finding]:
    depths = stance.floor[:, None] - stance.undersides
    feet = depths[:, stance.feet].max(axis=1)
    ankles = depths[:, stance.columns("ankle")].max(axis=1)
    feet = np.minimum(feet, ankles + np.clip(-np.median(ankles), TOE_DIP_M, 2 * TOE_DIP_M))
    if excess := SUNK_M.excess(feet, FPS):
        depth = median_filter(feet, odd_frames(SUNK_M.lasting_s, FPS), mode="nearest")[excess.frames].max()
        what = f"the feet {'sink' if excess.frames.start else 'start'} {100 * depth:.0f} cm under the floor"
        yield Finding.during(stance.motion, excess.frames, "penetration", excess.grade, what, stance.foot_joints)
    elif excess := SUNK_M.excess(stance.floor - stance.motion.positions[..., 2].min(axis=1) - TOE_DIP_M, FPS):
        what = f"the body sinks {100 * (excess.value + TOE_DIP_M):.0f} cm under the floor"
        yield Finding.during(stance.motion, excess.frames, "penetration", excess.grade, what)


def flights(stance: Stance) -> Iterator[Finding]:
    heights = stance.lowest - stance.floor
    for flight in runs(heights > aloft_m(stance)):
        if len(flight) < MIN_FLIGHT_S * FPS:
            continue
        acceleration = 2 * np.polyfit(np.arange(len(flight)) / FPS, stance.com[flight], 2)[0] / GRAVITY
        falling, sideways = -acceleration[2], length(acceleration[:2])
        pull = f"falls at {max(falling, 0) * GRAVITY:.1f} m/s² where gravity gives {GRAVITY:.1f}"
        if len(flight) >= MIN_FLOAT_S * FPS and (excess := LACKING_GRAVITY.excess(np.array([1 - falling]), FPS)):
            kind, what = "floating", f"floats up to {100 * heights[flight].max():.0f} cm above the floor, and {pull}"
        elif excess := EXCESS_GRAVITY.excess(np.array([[falling - 1, sideways]]), FPS):
            kind, what = "flight", "changes course in mid-air" if excess.column else f"{pull}, as if sped up"
        else:
            continue
        yield Finding.during(stance.motion, flight, kind, excess.grade, f"the body {what}")
