import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.files import read_matches, write_matches
from rallyflow.evaluation.matching import match_events
from rallyflow.events.event import Event

FPS = 20
"""The default tolerance is then 3 frames."""


def events(text):
    """'B10 H20:serve' is a bounce at frame 10 and a tagged hit at frame 20."""
    words = [word.partition(":") for word in text.split()]
    return [Event(int(word[1:]), int(word[1:]) / FPS, word[0], tag=tag or None) for word, _, tag in words]


@pytest.mark.parametrize(
    ("annotated", "predicted", "verdicts"),
    [
        ("B10", "B13", ["correct"]),
        ("B10", "B14", ["missed", "spurious"]),
        ("B10", "H11 B12", ["confused", "spurious"]),
        ("B10", "H9 B11", ["spurious", "correct"]),
        ("B10 B14", "B12", ["correct", "missed"]),
        ("H10:serve B13", "B11", ["ignored", "missed"]),
    ],
)
def test_pairs_are_taken_nearest_first_whatever_their_class(annotated, predicted, verdicts):
    matches = match_events(events(annotated), events(predicted), FPS).matches
    assert [match.verdict({"serve"}) for match in matches] == verdicts


def test_a_confusion_costs_both_classes():
    matches = match_events(events("B10 H30 B50:dead"), events("H10 H32 H50"), FPS)
    assert count(matches, "B", {"dead"}) == Counts(tp=0, fp=0, fn=1)
    assert count(matches, "H", {"dead"}) == Counts(tp=1, fp=1, fn=0, total_offset_s=0.1)
    assert count(matches, "H", ()).fp == 2


def test_nothing_against_nothing_scores_zero():
    nothing = count(match_events([], [], FPS), "B", ())
    assert (nothing.precision, nothing.recall, nothing.f1, nothing.offset_s) == (0, 0, 0, None)


some_events = st.sets(st.tuples(st.sampled_from("BH"), st.integers(0, 40))).map(
    lambda marks: events(" ".join(f"{label}{frame}" for label, frame in sorted(marks)))
)


@given(some_events, some_events)
def test_each_event_is_counted_once_and_no_free_pair_is_left(annotated, predicted):
    matches = match_events(annotated, predicted, FPS)
    assert matches == match_events(annotated[::-1], predicted[::-1], FPS)
    for label in "BH":
        counts = count(matches, label, ())
        assert counts.tp + counts.fn == sum(event.label == label for event in annotated)
        assert counts.tp + counts.fp == sum(event.label == label for event in predicted)
    missed, spurious = ([m.event.frame for m in matches.matches if m.verdict(()) == v] for v in ("missed", "spurious"))
    assert all(abs(a - b) > 3 for a in missed for b in spurious)


@given(some_events, some_events)
def test_the_matches_file_reads_back(tmp_path_factory, annotated, predicted):
    matches, path = match_events(annotated, predicted, FPS), tmp_path_factory.mktemp("matches") / "matches.csv"
    write_matches(matches, (), path)
    assert read_matches(path).matches == matches.matches
