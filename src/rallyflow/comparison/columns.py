"""The columns of by_method.csv, which compares motion methods, and the version of the protocol that scores them."""

import math
from typing import NamedTuple

PROTOCOL = 1
"""The version of the protocol that scores motions. Raise it when a figure moves, and remake real_motion.json."""
PREFIX = "protocol_"
"""The prefix of the scores.csv columns measured under the protocol, which by_method.csv prefers to plain ones."""
REAL_MOTION = "(real motion)"
"""The `method` cell of the baseline row of by_method.csv, which was measured on real motion capture."""
REMARKS = {
    "frozen": "hardly moves, which is the easiest way to obey physics",
    "smoothed": "has lost the quick part of its movement, and so seems free of jitter",
    "damped": "moves much less than its reference",
    "incomplete": "lacks some of the reference's sequences, or parts of them",
    "short clips": "has shorter clips than another method, and so less time to fail",
    "one-camera fit": "had its feet planted on the floor by the fit to one camera, and another method did not",
}
"""For each `remark` in by_method.csv that denies a method its rank, what the report says of that method."""
LOWER, HIGHER = -1, 1
SHARE = (0, 100)
"""The span of a metric that is a percentage of a whole."""


class Column(NamedTuple):
    heading: str
    unit: str = ""
    better: int = 0
    """Whether LOWER or HIGHER values of a metric are better; 0 where it should match the ground truth's."""
    decimals: int = 1
    is_main: bool = False
    """Whether a metric is in the short table of methods, which the report and by_method.tex show."""
    span: tuple[float, float] = (0, math.inf)
    """The least and the greatest value that a metric can have, which bound its mean's confidence interval."""

    @property
    def title(self) -> str:
        return f"{self.heading}, {self.unit}" if self.unit else self.heading


ERRORS = {
    "mpjpe_mm": Column("MPJPE", "mm", LOWER, is_main=True),
    "mpjpe_g_mm": Column("MPJPE-G", "mm", LOWER, is_main=True),
    "mpjpe_2d_px": Column("MPJPE-2D", "px", LOWER),
    "pa_mpjpe_mm": Column("PA-MPJPE", "mm", LOWER, is_main=True),
    "accel_error_m_s2": Column("accel. error", "m/s²", LOWER, 2, is_main=True),
    "hover_mm": Column("hovering over the reference", "mm", LOWER),
}
"""The columns of by_method.csv that are pose errors, which need a ground-truth motion."""
COLUMNS = ERRORS | {
    "footskate_pct": Column("foot skate", "%", LOWER, span=SHARE),
    "penetration_mm": Column("below the lowest foot", "mm", LOWER),
    "cd_mm": Column("CD", "mm", LOWER, is_main=True),
    "psd": Column("PSD", "frames in 100", HIGHER, span=SHARE),
    "psd_pct": Column("PSD", "%", HIGHER, is_main=True, span=SHARE),
    "slide_mm_s": Column("sliding under the simulated load", "mm/s", LOWER, 0),
    "skate_mm_s": Column("skating", "mm/s", LOWER, 0, is_main=True),
    "drift_mm_s": Column("drift", "mm/s", LOWER, 0),
    "wobble_mm_s": Column("wobble", "mm/s", LOWER, 0),
    "skate_pct": Column("skating under load", "%", LOWER, span=SHARE),
    "balanced_pct": Column("in balance", "%", HIGHER, span=SHARE),
    "floating_mm": Column("floating", "mm", LOWER, is_main=True),
    "sinking_mm": Column("sinking", "mm", LOWER),
    "jitter_mm": Column("jitter", "mm", LOWER, is_main=True),
    "bone_variation_pct": Column("bone variation", "%", LOWER, is_main=True),
    "vigour": Column("vigour", "g", decimals=2),
    "joint_speed_m_s": Column("joints' speed", "m/s", decimals=2),
    "sharpness_hz": Column("sharpness", "Hz"),
    "vigour_pct": Column("relative vigour", "%", decimals=0),
    "movement_pct": Column("movement", "%", decimals=0, is_main=True),
    "smoothing_pct": Column("smoothing", "%", decimals=0, is_main=True, span=(-math.inf, 100)),
    "frozen_pct": Column("frozen", "%", LOWER, 0, span=SHARE),
    "plausible_pct": Column("plausible", "%", HIGHER, 0, is_main=True, span=SHARE),
    "physics_fault_pct": Column("faults of physics", "%", LOWER, 0, span=SHARE),
    "skeleton_fault_pct": Column("faults of the skeleton", "%", LOWER, 0, span=SHARE),
}
"""The columns of by_method.csv whose means get confidence intervals and differences."""
