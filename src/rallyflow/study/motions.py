"""The inputs and params of the rules for motions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rallyflow.physics.presets import cleaning_for, expected_cpu_seconds
from rallyflow.study.outputs import Output
from rallyflow.study.rows import MotionRow
from rallyflow.study.study import Study, Wildcards, as_input, one_of

MANY_MOTIONS = 16
"""So many keep the cores busy by themselves, and do so better than a search's threads, which wait for each other."""


class Motions:
    """Each method that takes wildcards is an input or a param of a rule."""

    def __init__(self, study: Study) -> None:
        self.study, self.rows = study, study.sheets.motions

    def coming_from(self, column: str) -> str:
        """The constraint on `motion` for the rule that reads this kind of input."""
        return one_of(name for name, row in self.rows.items() if row.source == column)

    def of_clip(self, output: Output) -> Callable[[Wildcards], str]:
        """An input: this file of the clip that the motion is taken from."""
        return lambda wildcards: output.format(clip=self.rows[wildcards.motion].clip)

    def of_truth(self, output: Output) -> Callable[[Wildcards], list[str]]:
        """An input: this file of the motion's ground truth, if it has one."""
        return lambda wildcards: [output.format(motion=truth.motion) for truth in self._truth(wildcards)]

    def cameras(self, wildcards: Wildcards) -> list[str]:
        """Errors in pixels need a ground truth, and cameras from either row."""
        named = (self.rows[wildcards.motion].cameras or truth.cameras for truth in self._truth(wildcards))
        return as_input(next(named, None))

    def labels(self, wildcards: Wildcards) -> list[dict[str, str | None]]:
        return [{"motion": row.motion, "method": row.method, "action": row.action} for row in self.study.motions]

    @property
    def cleaning(self) -> dict[str, Any]:
        """A param: the settings of the cleaning, which depend on the preset."""
        return cleaning_for(self.study.config.physics, self.study.config.cleaning).model_dump(mode="json")

    @property
    def search_threads(self) -> int:
        return 16 if self.study.config.physics.preset == "paper" else 1 if len(self.rows) >= MANY_MOTIONS else 2

    def search_minutes(self, files: Any) -> float:
        """The size of a simulation job, for its run time: the minutes it would take on one core."""
        with np.load(files.reference) as reference:
            return expected_cpu_seconds(len(reference["contacts"]), self.study.config.physics) / 60

    def _truth(self, wildcards: Wildcards) -> list[MotionRow]:
        reference = self.rows[wildcards.motion].reference
        return [self.rows[reference]] if reference else []
