"""Build all the tables that compare motion methods, the same for the workflow and for the API."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rallyflow.comparison.columns import PREFIX
from rallyflow.comparison.latex import as_latex
from rallyflow.comparison.summary import method_differences, metric_correlations, psd_by_action, scores_by_method
from rallyflow.errors import RallyflowWarning
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.inspection.findings import PHYSICS, SKELETON, Grade
from rallyflow.motion.motion import Motion

DECIMALS = 3


class Pair(NamedTuple):
    estimate: Motion
    truth: Motion
    cameras: Path | None = None


class Scored(NamedTuple):
    """One motion's labels, metrics and ground truth: its input to the tables that compare methods."""

    labels: Mapping[str, str | None]
    """A motion's cells `motion`, `method`, `action`, `sequence` and `reference`, by column, as scores.csv has them."""
    metrics: Mapping[str, Any]
    """The content of one motion's metrics.json: its plausibility metrics, findings and verdict."""
    protocol: Mapping[str, float] | None = None
    """A motion's scores under the comparison protocol, by metric; None if the protocol was not run on it."""
    pair: Pair | None = None


@dataclass(frozen=True, repr=False)
class Comparison:
    """The tables that compare motion methods, as DataFrames with the columns of results/plausibility/'s files."""

    scores: pd.DataFrame
    by_method: pd.DataFrame
    by_action: pd.DataFrame
    differences: pd.DataFrame
    correlations: pd.DataFrame

    def to_latex(self) -> str:
        """The content of by_method.tex: a tabular of the main columns, for the package booktabs."""
        return as_latex(self.by_method)

    def __repr__(self) -> str:
        columns = self.by_method.filter(["method", "motions", "rank", "remark", "excess", "cd_mm", "plausible_pct"])
        return columns.to_string(index=False)


def compare(motions: Sequence[Scored], seed: int = 0) -> Comparison:
    """The tables that compare the methods of these scored motions. `seed` seeds the bootstrap."""
    pairs = [motion.pair for motion in motions if motion.pair]
    skeletons = {each.joints for pair in pairs for each in (pair.estimate, pair.truth)}
    common = [name for name in min(skeletons, default=()) if all(name in joints for joints in skeletons)]
    scores = pd.DataFrame([_row(motion, common) for motion in motions])
    tables = scores_by_method(scores, seed), psd_by_action(scores), method_differences(scores, seed)
    return Comparison(scores, *(table.round(DECIMALS) for table in (*tables, metric_correlations(scores))))


def _row(motion: Scored, common: Sequence[str]) -> dict[str, Any]:
    """One motion's row of scores.csv. Its protocol errors against the ground truth are over the `common` joints."""
    findings, protocol = motion.metrics["findings"], dict(motion.protocol or {})
    if pair := motion.pair:
        # These warnings were given when the motion was scored.
        with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
            protocol |= pose_errors(pair.estimate.with_joints(common), pair.truth, pair.cameras)
    faults = [finding["about"] for finding in findings if finding["grade"] == Grade.FAULT]
    return {
        **motion.labels,
        **motion.metrics,
        "assumed": ", ".join(motion.metrics["assumed"]),
        "findings": ", ".join(dict.fromkeys(finding["kind"] for finding in findings)),
        **{f"{about}_faults": faults.count(about) for about in (PHYSICS, SKELETON)},
        **{PREFIX + name: value for name, value in protocol.items()},
    }
