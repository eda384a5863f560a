from dataclasses import replace

import numpy as np
import pytest

from rallyflow.ball.track import BallTrack
from rallyflow.events.decoder_inputs import align_wrists
from rallyflow.events.systems.rallyarb import candidates
from rallyflow.events.systems.rallyarb.candidates import Candidate, Cluster, cluster
from rallyflow.events.systems.rallyarb.evidence import Evidence, ScoredCluster, measure, score_labels, theil_sen
from rallyflow.events.systems.rallyarb.sequence import arbitrate, estimate_beat
from rallyflow.events.systems.rallyarb.trajectory import Trajectory

CORNER = 20
TURN = Cluster((Candidate(CORNER, "turn", 1.0),))
UNREADABLE = Evidence(TURN, 0.0)


def corner(before, after):
    """Two straight lines, in pixels a frame."""
    steps = np.arange(-CORNER, CORNER)[:, None]
    xy = (640.0, 500.0) + steps * np.where(steps < 0, before, after)
    return BallTrack(np.arange(len(xy)) / 30, xy, np.ones(len(xy), bool), 30.0, 1280, 720)


def evidence_at(track):
    return measure(TURN, Trajectory(track), align_wrists(track, None))


def at(time, scores, anchor=None):
    return ScoredCluster(replace(UNREADABLE, time=time), scores, anchor)


def emitted(*clusters):
    return [(chosen.evidence.time, label) for chosen, label in arbitrate(clusters)]


@pytest.mark.parametrize(
    ("before", "after", "sources"),
    [
        ((5, 10), (4, -7), {"rebound", "extremum", "turn", "knee"}),
        ((5, 5), (-5, -25), {"extremum", "turn", "knee"}),
        ((0, 15), (0, 5), {"knee"}),
        ((9, -3), (-9, -3), {"turn"}),
        ((5, 10), (5, 10), set()),
    ],
    ids=["a bounce", "gains energy", "a near bounce from above", "a turn", "a line"],
)
def test_which_generators_propose_a_corner(before, after, sources):
    track = corner(before, after)
    proposed = candidates.propose(Trajectory(track), align_wrists(track, None))
    assert {(each.source, each.row) for each in proposed} == {(source, CORNER) for source in sources}


def test_each_stroke_has_a_swing(scene):
    track = scene.track()
    swings = candidates.swings(Trajectory(track), align_wrists(track, scene.poses(track)))
    for contact in scene.live[::2]:
        near = [swing.player for swing in swings if abs(track.time[swing.row] - contact.time) < 0.05]
        assert near == [("near", "far").index(contact.player)]


def test_a_chain_of_candidates_is_split_at_its_widest_gap():
    clusters = cluster([Candidate(row, "turn", 1.0) for row in (0, 1, 4, 5, 6, 20)], span=4)
    assert [[member.row for member in each.members] for each in clusters] == [[0, 1], [4, 5, 6], [20]]


def test_theil_sen_ignores_an_outlier():
    times = np.arange(7.0)
    points = times[:, None] * (2, -3)
    points[5] = 900
    assert theil_sen(times, points).tolist() == [2, -3]


def test_floor_evidence_needs_the_horizontal_direction_kept():
    bounce, stroke = evidence_at(corner((5, 10), (4, -7))), evidence_at(corner((5, 10), (-4, -7)))
    assert (bounce.floor, bounce.redirect, stroke.floor, stroke.redirect) == (True, False, False, True)


def test_slopes_abstain_where_the_points_are_not_real():
    track = corner((5, 10), (4, -7))
    evidence = evidence_at(replace(track, detected=track.frames <= CORNER))
    assert (evidence.floor, evidence.redirect, evidence.wrist_distance) == (None, None, None)


@pytest.mark.parametrize(
    ("measured", "legal", "anchor"),
    [
        ({"floor": True, "redirect": False}, {"B"}, "B"),
        ({"redirect": True, "wrist_distance": 0.5, "swing_row": CORNER}, {"H"}, "H"),
        ({"redirect": True, "wrist_distance": 1.0, "swing_row": CORNER}, {"B"}, None),
        ({}, {"B", "H"}, None),
    ],
    ids=["floor", "a swing at the ball", "a phantom swing", "unreadable"],
)
def test_legal_labels_and_anchors(measured, legal, anchor):
    scored = score_labels(replace(UNREADABLE, **measured), contact_reach=0.7)
    assert (set(scored.scores), scored.anchor) == (legal, anchor)


def test_the_beat_is_the_median_gap_between_anchors():
    anchors = [at(0, {}, "H"), at(0.8, {}, "B"), at(2.4, {}, "B"), at(2.9, {}, "H"), at(30, {}, "B")]
    assert estimate_beat(anchors) == pytest.approx(0.8)


def test_alternation_labels_a_doubtful_cluster():
    events = emitted(at(0, {"B": 1}, "B"), at(0.6, {"B": 0.3, "H": -0.2}), at(1.3, {"B": 1}, "B"))
    assert events == [(0, "B"), (0.6, "H"), (1.3, "B")]


def test_an_anchor_is_emitted_whatever_it_scores():
    assert emitted(at(0, {"B": -5}, "B"), at(0.1, {"B": 5})) == [(0, "B")]


def test_of_two_anchors_that_clash_the_stronger_stands():
    assert emitted(at(0, {"B": 1}, "B"), at(0.2, {"B": 2}, "B")) == [(0.2, "B")]


def test_a_clean_rally_with_poses(rallyarb, scene):
    track = scene.track(50)
    matches = scene.matches(track, rallyarb(track, scene.poses(track)))
    assert {match.verdict(()) for match in matches} == {"correct"}
    assert all(match.predicted.player == match.annotated.player for match in matches)
