"""The findings of a motion's plausibility checks, and the thresholds that grade a measure as doubtful or a fault."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from rallyflow.motion.gaps import runs
from rallyflow.motion.motion import Motion

ONSET_SHARE = 0.5
"""The share of a check's doubt threshold over which a measure's frames, around its peak, belong to the finding."""
MOMENT_S = 0.15
"""The duration in seconds under which a finding is reported at one time, and not from a start to an end."""


class Grade(StrEnum):
    """The severity of a plausibility check's finding, the gravest first."""

    FAULT = "fault"
    OUTSIDE = "outside"
    """The grade of a finding that puts a motion out of scope: something other than a level floor bears the body."""
    DOUBT = "doubt"
    NOTE = "note"
    """The grade of a finding that is worth knowing, and of no weight in the verdict."""


SKELETON, PHYSICS = "skeleton", "physics"
KINDS = dict.fromkeys(("jitter", "glitch", "swap", "bones", "angle", "overlap"), SKELETON) | dict.fromkeys(
    (
        *("jump", "freeze", "sliding", "balance", "drift", "penetration", "floating", "flight", "speed", "pinned"),
        *("tilt", "stairs", "furniture", "fall", "straying"),
    ),
    PHYSICS,
)
"""For each kind of plausibility finding, whether it concerns the skeleton's anatomy or the motion's physics."""


@dataclass(frozen=True)
class Finding:
    kind: str
    grade: Grade
    start_s: float
    """The time in seconds at which a plausibility finding starts, on the motion file's clock."""
    end_s: float
    what: str
    """A plausibility finding in words, as a clause that follows its time: "the feet slide"."""
    joints: tuple[str, ...] = ()
    """The names of the joints that a plausibility finding concerns; none where it is the whole body."""

    @classmethod
    def during(
        cls, motion: Motion, frames: range, kind: str, grade: Grade, what: str, joints: tuple[str, ...] = ()
    ) -> "Finding":
        start, end = (round(motion.start_s + frame / motion.fps, 3) for frame in (frames[0], frames[-1]))
        return cls(kind, grade, start, end, what, joints)

    @property
    def about(self) -> str:
        """Whether a plausibility finding concerns the SKELETON or PHYSICS."""
        return KINDS[self.kind]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"grade": self.grade.value, "joints": list(self.joints), "about": self.about}

    @property
    def clause(self) -> str:
        if self.end_s - self.start_s < MOMENT_S:
            return f"at {self.start_s:.2f} s {self.what}"
        return f"from {self.start_s:.1f} to {self.end_s:.1f} s {self.what}"


class Excess(NamedTuple):
    """The worst stretch in which a plausibility check's measure exceeded its threshold: its grade, frames and peak."""

    grade: Grade
    frames: range
    worst: int
    """The frame in which a plausibility check's measure was furthest over its threshold."""
    value: float
    column: int
    """Which of several measures, such as one for each joint, went furthest over a check's threshold: its index."""


class Limit(NamedTuple):
    """A plausibility check's two thresholds: real motion stays under `doubt`, and no body reaches `fault`."""

    doubt: float
    fault: float
    lasting_s: float = 0.0
    """Seconds for which a measure must stay over a plausibility check's threshold to count."""
    at_ends: bool = False
    """Whether half the required duration over a threshold is enough at a motion's ends, where it may be cut off."""

    def excess(self, values: np.ndarray, fps: float) -> Excess | None:
        """The worst stretch in which (frames,) or (frames, measures) values exceed a check's threshold, or None."""
        values = values.reshape(len(values), -1)
        beyond = np.inf if self.at_ends else -np.inf
        held = minimum_filter1d(values, odd_frames(self.lasting_s, fps), axis=0, mode="constant", cval=beyond)
        worst, column = map(int, np.unravel_index(held.argmax(), held.shape))
        if held[worst, column] < self.doubt:
            return None
        frames = next(run for run in runs(values[:, column] >= ONSET_SHARE * self.doubt) if worst in run)
        grade = Grade.FAULT if held[worst, column] >= self.fault else Grade.DOUBT
        return Excess(grade, frames, worst, float(values[worst, column]), column)


def sentence(*findings: Finding) -> str:
    text = "; and ".join(finding.clause for finding in findings)
    return f"{text[0].upper()}{text[1:]}."


def odd_frames(seconds: float, fps: float) -> int:
    """The odd number of frames in a centred window of about `seconds`."""
    return round(seconds * fps) | 1


def spoken(joint: str) -> str:
    return joint.replace("_", " ")
