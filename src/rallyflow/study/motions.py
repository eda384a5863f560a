"""Which jobs and files each motion has."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rallyflow.physics.presets import expected_cpu_seconds
from rallyflow.study.clips import clip_file
from rallyflow.study.rows import MotionRow
from rallyflow.study.study import Study, Wildcards, as_input, digest, one_of

TABLES = ("scores", "by_method", "by_action", "correlations")


def motion_file(motion: str, name: str) -> str:
    return f"results/motions/{motion}/{name}"


class Motions:
    """Methods that take wildcards are input functions of the rules."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.rows = study.sheets.motions

    def coming_from(self, column: str) -> str:
        """The constraint on `motion` for the rule that reads this kind of input."""
        return one_of(name for name, row in self.rows.items() if row.source == column)

    def poses(self, wildcards: Wildcards) -> str:
        return clip_file(str(self.rows[wildcards.motion].clip), "poses.npz")

    def video(self, wildcards: Wildcards) -> list[str]:
        return as_input(self.study.sheets.clips[str(self.rows[wildcards.motion].clip)].video)

    def search_minutes(self, files: Any) -> float:
        """The size of a simulation job, for its run time: the minutes it would take on one core."""
        with np.load(files.reference) as reference:
            return expected_cpu_seconds(len(reference["contacts"]), self.study.config.physics) / 60

    def reference(self, name: str) -> Callable[[Wildcards], list[str]]:
        """An input: this file of the motion's ground truth, if it has one."""
        return lambda wildcards: [motion_file(row.motion, name) for row in self._reference(wildcards)]

    def cameras(self, wildcards: Wildcards) -> list[str]:
        return as_input(self._cameras(wildcards))

    def cameras_digest(self, wildcards: Wildcards) -> str | None:
        return digest(self._cameras(wildcards))

    def labels(self) -> list[dict[str, str | None]]:
        return [{"motion": name, "method": row.method, "action": row.action} for name, row in self.rows.items()]

    def metrics(self) -> list[str]:
        return [motion_file(name, "metrics.json") for name in self.rows]

    def tables(self) -> dict[str, str]:
        return {f"motion_{name}": f"results/plausibility/{name}.csv" for name in TABLES if self.rows}

    def _reference(self, wildcards: Wildcards) -> list[MotionRow]:
        reference = self.rows[wildcards.motion].reference
        return [self.rows[reference]] if reference else []

    def _cameras(self, wildcards: Wildcards) -> str | None:
        """Errors in pixels need a reference, and cameras from either row."""
        named = (self.rows[wildcards.motion].cameras or reference.cameras for reference in self._reference(wildcards))
        return next(named, None)
