import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.evaluation.match_files import Extent, compare
from rallyflow.evaluation.scores import Result, scores
from rallyflow.events.clock import Clock
from rallyflow.events.entries import Entry
from rallyflow.events.formats import EventFile
from rallyflow.study.extent import extent_of
from rallyflow.video.timeline import Timeline

FRAMES = [20, 47, 81, 105, 140, 171, 199, 230]
TEN_SECONDS = Extent(Clock(25), duration=10)


def bounces(frames, fps=None, **details):
    entries = [Entry(f"row {row}", "B", frame, details=details) for row, frame in enumerate(frames, 2)]
    return EventFile(Path("events.csv"), fps, entries)


def verdicts(annotations, predictions, extent=TEN_SECONDS):
    return [match.verdict(()) for match in compare(annotations, predictions, extent, 0.15).matches]


def test_a_declared_rate_is_converted():
    with warnings.catch_warnings(action="error"):
        assert set(verdicts(bounces([2 * frame for frame in FRAMES], fps=50), bounces(FRAMES))) == {"correct"}


def test_thirty_counts_the_frames_of_29_97():
    hour = Extent(Clock(30000 / 1001), duration=3600)
    assert verdicts(bounces([100_000], fps=30), bounces([100_000]), hour) == ["correct"]


def test_an_undeclared_rate_runs_past_the_end_and_is_refused():
    with pytest.raises(InputError, match=r"row 6: the bounce at frame 280 .* past the clip's end at 10.0 s"):
        verdicts(bounces([2 * frame for frame in FRAMES]), bounces(FRAMES))


def test_a_duplicate_is_refused():
    with pytest.raises(InputError, match=r"row 4: .* duplicate of row 2"):
        verdicts(bounces([20, 47, 20]), bounces(FRAMES))


def test_a_contact_marked_in_two_frames_is_scored_as_written_and_pointed_out():
    with pytest.warns(RallyflowWarning, match="again in the next frame, as at frame 21"):
        assert verdicts(bounces([20, 21]), bounces([20])) == ["correct", "missed"]


def test_a_steady_offset_is_pointed_out():
    with pytest.warns(RallyflowWarning, match="steadily 6 frames before"):
        verdicts(bounces([frame + 6 for frame in FRAMES]), bounces(FRAMES))


def test_only_the_span_is_scored():
    span = Extent(Clock(25), duration=10, start=3, end=6)
    assert verdicts(bounces(FRAMES), bounces([20, 81, 105, 199]), span) == ["correct", "correct", "missed"]


def test_no_annotated_event_is_valid_and_said():
    with pytest.warns(RallyflowWarning, match="holds no event"):
        assert verdicts(bounces([]), bounces([20])) == ["spurious"]


def test_a_clip_with_no_rate_anywhere_is_refused():
    with pytest.raises(InputError, match=r"Set fps in clips\.tsv"):
        verdicts(bounces(FRAMES), bounces(FRAMES), Extent())


@pytest.mark.parametrize("tag", ["daed", "dead ball"])
def test_a_mistyped_tag_is_pointed_out(tag):
    with pytest.warns(RallyflowWarning, match=f"tagged '{tag}' are scored. Write 'dead'"):
        compare(bounces([20], tag=tag), bounces([20]), TEN_SECONDS, 0.15, ["dead"])


def test_one_of_several_tags_leaves_an_event_out():
    [match] = compare(bounces([20], tag="deep; dead"), bounces([20]), TEN_SECONDS, 0.15, ["dead"]).matches
    assert match.verdict(["dead"]) == "ignored"


def test_a_clip_with_a_video_takes_its_clock_from_the_timeline(tmp_path):
    time = np.r_[np.arange(30) / 30, 1 + np.arange(24) / 24]
    none = np.zeros(len(time), bool)
    Timeline(time, none, none, np.tile(np.eye(3), (len(time), 1, 1)), 27, 640, 360).save(tmp_path / "timeline.npz")
    extent = extent_of(None, None, {"fps": 27, "start": None, "end": None}, tmp_path / "timeline.npz")
    assert (extent.clock.time_of(42), extent.clock.frame_at(1.75)) == (1.5, 48)


def test_a_partly_annotated_clip_gets_a_warning_unless_it_has_spans():
    found, minute = bounces(range(20, 1500, 50)), Extent(Clock(25), duration=60)
    with pytest.warns(RallyflowWarning, match=r"covers only a small part of the clip, from 0\.8 to 4\.8 s"):
        assert verdicts(bounces([20, 70, 120]), found, minute).count("spurious") == 27
    with warnings.catch_warnings(action="error"):
        assert verdicts(replace(bounces([20, 70, 120]), spans=((0, 5),)), found, minute) == ["correct"] * 3
        assert verdicts(replace(bounces([]), spans=((0, 1),)), found, minute) == ["spurious"]


@pytest.mark.parametrize(
    ("marked", "spans", "f1"),
    [
        ([20, 70, 120], None, np.nan),
        ([1370, 1420, 1470], None, np.nan),
        ([20, 70, 120], ((0, 60),), 6 / 33),
        ([20, 70, 1470], None, 6 / 33),
        ([], (), np.nan),
    ],
    ids=["the start", "the end", "stated to be whole", "false events between", "nothing reviewed"],
)
@pytest.mark.filterwarnings("ignore")
def test_annotations_that_leave_out_most_of_the_play_give_no_f1(marked, spans, f1):
    annotations, found = replace(bounces(marked), spans=spans), bounces(range(20, 1500, 50))
    row = next(scores([Result("a", "clip", compare(annotations, found, Extent(Clock(25), 60), 0.15))], (), 0))
    assert (row["tp"], row["f1"]) == pytest.approx((len(marked), f1), nan_ok=True)
