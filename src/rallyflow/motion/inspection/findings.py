"""What a check found, and how a measure over time is held against what people do."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from rallyflow.motion.gaps import runs
from rallyflow.motion.motion import Motion

ONSET_SHARE = 0.5
"""A finding spans the time around its worst moment in which the measure is over this share of the doubtful value."""
MOMENT_S = 0.15
"""Seconds under which a finding's span is given as one time."""


class Grade(StrEnum):
    """How grave a finding is, the gravest first."""

    FAULT = "fault"
    OUTSIDE = "outside"
    """The grade of a finding that something other than a level floor bears the body."""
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
"""Each kind of finding, and what it is about: joints that make no sound body, or a body that moves as none can."""


@dataclass(frozen=True)
class Finding:
    kind: str
    grade: Grade
    start_s: float
    """The time in seconds at which the finding starts, on the source's clock, as is `end_s`."""
    end_s: float
    what: str
    """The finding in words, as a clause that follows the time: "the feet slide"."""
    joints: tuple[str, ...] = ()
    """The joints at fault; none where it is the whole body."""

    @classmethod
    def during(
        cls, motion: Motion, frames: range, kind: str, grade: Grade, what: str, joints: tuple[str, ...] = ()
    ) -> "Finding":
        start, end = (round(motion.start_s + frame / motion.fps, 3) for frame in (frames[0], frames[-1]))
        return cls(kind, grade, start, end, what, joints)

    @property
    def about(self) -> str:
        """What the finding is about: SKELETON or PHYSICS."""
        return KINDS[self.kind]

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"grade": self.grade.value, "joints": list(self.joints), "about": self.about}

    @property
    def clause(self) -> str:
        if self.end_s - self.start_s < MOMENT_S:
            return f"at {self.start_s:.2f} s {self.what}"
        return f"from {self.start_s:.1f} to {self.end_s:.1f} s {self.what}"


class Excess(NamedTuple):
    """Where a measure went beyond its limit."""

    grade: Grade
    frames: range
    worst: int
    """The frame in which the measure was greatest."""
    value: float
    column: int
    """The index of the measure, among several, that went furthest beyond the limit."""


class Limit(NamedTuple):
    """A check's thresholds: real motion stays under `doubt`, and no body reaches `fault`, even in a poor capture."""

    doubt: float
    fault: float
    lasting_s: float = 0.0
    """Seconds for which a value must stay beyond the limit to count."""
    at_ends: bool = False
    """Whether half of `lasting_s` is enough at either end of the motion, as the rest may have been cut off."""

    def excess(self, values: np.ndarray, fps: float) -> Excess | None:
        """The worst excess of (frames,) or (frames, measures) values, if there is one."""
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
    """The width of a centred window of about this duration."""
    return round(seconds * fps) | 1


def spoken(joint: str) -> str:
    return joint.replace("_", " ")
