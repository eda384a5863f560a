"""The court, the shots and the highlights, through the real workflow."""

import json
import shutil

import numpy as np
import pytest

from rallyflow.court.corners import parse_corners
from rallyflow.shots.files import COLUMNS


@pytest.fixture(scope="module")
def finished(new_study, sample):
    study = new_study()
    filmed = {"video": sample.video, "track": sample.track}
    shutil.copy(sample.annotations, study.path / "marked.json")
    study.write("no_rate.csv", "frame,label\n10,hit\n")
    study.sheet(
        "clips",
        {"clip": "found", **filmed},
        {"clip": "none", "court": "None", **filmed},
        {"clip": "typed", "track": sample.track, "court": sample.court},
        {"clip": "track", "track": sample.track},
        {"clip": "marked", "annotations": "marked.json", **filmed},
        {"clip": "no_rate", "annotations": "no_rate.csv"},
    )
    study.config(events={"systems": ["rallyarb_plus"], "poses": False})
    study.run()
    return study


def test_the_court_is_found_with_no_input(finished, sample):
    rows = finished.table("clips/found/court.csv")
    assert [int(row.pop("frame")) for row in rows] == list(range(100))
    corners = np.array([list(row.values()) for row in rows], float).reshape(-1, 4, 2)
    assert np.abs(corners - parse_corners(sample.court)).max() < 1.5


def test_found_and_typed_corners_give_the_same_shots_and_bounces(finished):
    for name, column, tolerance in [("shots", "speed_kmh", 4), ("shots", "bounce_y_m", 0.25), ("bounces", "y_m", 0.25)]:
        found, typed = (finished.table(f"clips/{clip}/{name}.csv")[:1] for clip in ("found", "typed"))
        assert len(found) == 1
        assert [float(row[column]) for row in found] == pytest.approx([float(r[column]) for r in typed], abs=tolerance)
    serve = finished.table("clips/found/shots.csv")[0]
    assert (serve["player"], serve["stroke"], serve["source"]) == ("near", "serve", "rallyarb_plus")


def test_without_a_court_the_tables_are_valid_and_empty_where_they_cannot_tell(finished):
    assert finished.table("clips/none/bounces.csv") == []
    assert {row["x1"] for row in finished.table("clips/none/court.csv")} == {""}
    hits = [row["frame"] for row in finished.table("clips/found/shots.csv")]
    for clip in ("none", "track"):
        rows = finished.table(f"clips/{clip}/shots.csv")
        assert [(row["frame"], row["speed_kmh"], row["outcome"]) for row in rows] == [(hit, "", "") for hit in hits]
    assert (finished.path / "results/clips/no_rate/shots.csv").read_text().strip() == ",".join(COLUMNS)
    assert "states no frame rate" in (finished.path / "results/report.html").read_text()


def test_a_systems_table_is_valid_as_annotations(finished, study, sample):
    table = finished.path / "results/clips/track/events/rallyarb_plus.csv"
    study.sheet("clips", {"clip": "a", "track": sample.track, "annotations": shutil.copy(table, study.path.parent)})
    study.config(events={"systems": ["rallyarb_plus"]})
    assert "Warning" not in study.run("results/clips/a/matches/rallyarb_plus.csv").output
    assert {row["verdict"] for row in study.table("clips/a/matches/rallyarb_plus.csv")} == {"correct"}


def test_highlights_are_made_on_request_and_kept_until_their_shots_change(finished):
    made = {clip: finished.path / "results/clips" / clip / "highlights.mp4" for clip in ("found", "marked")}
    assert not any(path.exists() for path in made.values())
    assert finished.run("highlights").jobs == {f"cut_highlights {clip}" for clip in ("found", "none", "marked")}
    assert {row["source"] for row in finished.table("clips/marked/shots.csv")} == {"annotations"}

    content = json.loads((finished.path / "marked.json").read_text())
    serve = next(event for event in content["events"] if event["label"] == "H")
    finished.write("marked.json", json.dumps(content | {"events": [serve], "spans": [[0, serve["time"] + 0.1]]}))
    jobs = finished.run().jobs
    corrected = {f"{rule} marked" for rule in ("correct_flights", "list_shots", "list_rallies", "map_bounces")}
    assert jobs == {
        "match_events marked rallyarb_plus",
        "score_events",
        *corrected,
        "tabulate_statistics",
        "write_report",
    }
    assert [row["source"] for row in finished.table("clips/marked/shots.csv")][:2] == ["annotations", "rallyarb_plus"]
    assert len(finished.table("clips/marked/matches/rallyarb_plus.csv")) == 1
    assert {clip: path.exists() for clip, path in made.items()} == {"found": True, "marked": False}
