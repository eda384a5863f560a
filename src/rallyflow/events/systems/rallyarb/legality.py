"""Which labels a cluster may take, how well each fits, and which clusters must be emitted."""

from dataclasses import dataclass

from rallyflow.events.event import Label
from rallyflow.events.systems.rallyarb.evidence import Evidence

PHANTOM_RATIO = 1.3
"""A swing further from the ball than this many times the contact reach is a phantom: 0.9 box heights by default."""
CUE_SCORE = 0.75
"""Of each measurement that speaks for a label."""
ON_TRACK_SCORE = 0.4
"""For a hit that the ball's track proposed too, not a wrist alone."""
EMISSION_COST = 1.0
"""So that one weak cue is emitted only where the order of the rally asks for it."""


@dataclass(frozen=True)
class Hypotheses:
    evidence: Evidence
    scores: dict[Label, float]
    """Only the legal labels."""
    anchor: Label | None
    """The label that the decoder must emit here."""


def judge(evidence: Evidence, contact_reach: float) -> Hypotheses:
    sources = evidence.cluster.sources
    on_track = bool(sources - {"swing"})
    at_wrist = evidence.contact is not None and evidence.contact <= contact_reach
    out_of_reach = evidence.contact is not None and evidence.contact > PHANTOM_RATIO * contact_reach
    swung = evidence.swing_row is not None and at_wrist
    bent = bool(sources & {"rebound", "turn", "knee"})

    scores: dict[Label, float] = {}
    hit_like = (swung and evidence.redirect is not False) or (evidence.redirect and not out_of_reach)
    if on_track and not hit_like:
        scores["B"] = _score(evidence.floor, evidence.kick, evidence.kick and bent, "rebound" in sources)
    if not out_of_reach and not (evidence.floor and not swung):
        scores["H"] = _score(swung, at_wrist, evidence.redirect, evidence.redirect and bent) + ON_TRACK_SCORE * on_track

    anchor: Label | None = None
    if swung and evidence.redirect and bent:
        anchor = "H"
    elif evidence.floor and bent and not at_wrist:
        anchor = "B"
    return Hypotheses(evidence, {label: score - EMISSION_COST for label, score in scores.items()}, anchor)


def _score(*cues: bool | None) -> float:
    return CUE_SCORE * sum(map(bool, cues))
