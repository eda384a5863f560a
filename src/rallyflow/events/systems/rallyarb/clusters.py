"""Gather the candidates that speak of the same contact."""

from collections.abc import Sequence
from dataclasses import dataclass

from rallyflow.events.systems.rallyarb.candidates import Candidate, Source

CLUSTER_SECONDS = 0.14
"""The longest span of a cluster. A bounce and the half-volley after it are about this far apart."""
PRECEDENCE: tuple[Source, ...] = ("rebound", "knee", "turn", "extremum", "swing")
"""Which generator's frame the ball's motion is read at."""


@dataclass(frozen=True)
class Cluster:
    members: tuple[Candidate, ...]

    @property
    def row(self) -> int:
        return min(self.members, key=lambda member: (PRECEDENCE.index(member.source), -member.strength)).row

    @property
    def sources(self) -> set[Source]:
        return {member.source for member in self.members}

    @property
    def swings(self) -> list[Candidate]:
        return [member for member in self.members if member.source == "swing"]


def cluster(candidates: Sequence[Candidate], span: int) -> list[Cluster]:
    """Split runs of candidates, in order of row, at their widest gaps until none is longer than `span` rows."""
    runs: list[list[Candidate]] = []
    for candidate in candidates:
        if not runs or candidate.row - runs[-1][-1].row > span:
            runs.append([])
        runs[-1].append(candidate)
        while (run := runs[-1])[-1].row - run[0].row > span:
            widest = max(range(1, len(run)), key=lambda index: run[index].row - run[index - 1].row)
            runs[-1:] = run[:widest], run[widest:]
    return [Cluster(tuple(run)) for run in runs]
