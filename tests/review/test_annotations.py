import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.events.clock import Clock
from rallyflow.events.formats import parse_events
from rallyflow.events.reading import align
from rallyflow.review.annotations import Annotations, Mark, read_annotations, render_annotations

FRAMES = 60
marks = st.builds(
    Mark,
    frame=st.integers(0, FRAMES - 1),
    label=st.sampled_from("BH"),
    player=st.sampled_from([None, "near", "Zoé"]),
    stroke=st.sampled_from([None, "serve", "forehand", "backhand", "smash", "volley"]),
    tag=st.sampled_from([None, "dead", "serve"]),
)


@given(
    steps=st.lists(st.floats(0.001, 0.5), min_size=FRAMES, max_size=FRAMES),
    events=st.lists(marks, unique_by=lambda mark: mark.frame),
    edges=st.lists(st.integers(0, FRAMES), unique=True),
)
def test_what_is_saved_is_read_back_and_the_workflow_covers_the_same_frames(tmp_path_factory, steps, events, edges):
    clock = Clock(25, np.cumsum([0, *steps[1:]]))
    spans = list(zip(sorted(edges)[::2], sorted(edges)[1::2], strict=False))
    annotations = Annotations(events=sorted(events, key=lambda mark: mark.frame), spans=spans, started_from="x")
    path = tmp_path_factory.mktemp("saved") / "a.json"
    path.write_bytes(render_annotations(annotations, clock, {}))
    reading = read_annotations(path, ["a"], clock, FRAMES)
    assert (reading.annotations, reading.warnings) == (annotations, [])
    covered = [frame for frame in range(FRAMES) if align(parse_events(path), clock).covers(clock.time_of(frame))]
    assert covered == [frame for span in spans for frame in range(*span)]


def test_typed_spans_that_overlap_are_joined(tmp_path):
    (tmp_path / "a.json").write_text('{"events": [], "spans": [[2, 3], [0.01, 1], [0.5, 1.5], [5.001, 5.002]]}')
    assert read_annotations(tmp_path / "a.json", [], Clock(10), 100).annotations.spans == [(1, 16), (20, 31)]
