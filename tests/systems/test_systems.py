"""What is planned for the systems, and the two that are made of others."""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from rallyflow.errors import InputError
from rallyflow.events.event import Event, Events
from rallyflow.events.reading import read_events
from rallyflow.events.systems.fused import fuse
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.study.fingerprint import Fingerprints
from rallyflow.study.loading import load_study
from rallyflow.study.outputs import EVENTS, files_of, is_tracked
from rallyflow.study.spotter import fold_clips
from rallyflow.study.systems import check_systems, exposure, runs


@pytest.fixture
def plan(study, monkeypatch):
    """Plans a study of four rows: a and b are annotated, c is not, and d has annotations alone."""
    for name in ("a.mp4", "b.mp4", "c.mp4", "a.json", "b.json", "d.json", "old.pt"):
        study.write(name, name)
    usual = (
        {"clip": "a", "video": "a.mp4", "annotations": "a.json", "camera": "phone", "split": "train"},
        {"clip": "b", "video": "b.mp4", "annotations": "b.json", "camera": "broadcast", "split": "test"},
        {"clip": "c", "video": "c.mp4", "camera": "fence"},
        {"clip": "d", "annotations": "d.json"},
    )
    monkeypatch.chdir(study.path)

    def plan(system, rows=usual, **config):
        study.sheet("clips", *rows)
        study.config(events={"systems": [system]}, **config)
        planned = load_study({})
        check_systems(planned)
        return planned

    return plan


def exposures(planned, system):
    return {clip.clip: exposure(planned, system, clip) for clip in planned.clips if runs(planned, system, clip)}


@pytest.mark.parametrize(
    ("system", "config", "expected"),
    [
        ("spotter", {}, {"a": "trained on it", "b": "trained on it", "c": "never"}),
        ("spotter", {"spotter": {"train_splits": ["train"]}}, {"a": "trained on it", "b": "never", "c": "never"}),
        ("spotter", {"spotter": {"steps": 0}}, dict.fromkeys("abc", "never")),
        ("spotter", {"spotter": {"checkpoint": "old.pt"}}, dict.fromkeys("abc", "unknown (checkpoint)")),
        ("spotter_loco", {}, dict.fromkeys("ab", "cross-validated")),
        (
            "routed",
            {"routed": {"cameras": {"phone": "rallyarb", "broadcast": "spotter"}}},
            {"a": "never", "b": "trained on it"},
        ),
        ("fused", {"fused": {"bounces": "rallyarb", "rest": "spotter_loco"}}, dict.fromkeys("ab", "cross-validated")),
    ],
)
def test_each_system_says_where_it_runs_and_what_it_could_have_seen(plan, system, config, expected):
    assert exposures(plan(system, **config), system) == expected


def test_a_fold_leaves_out_every_row_that_shares_its_frames(plan, study):
    study.write("copy.mp4", "a.mp4")
    rows = [
        {"clip": "first", "video": "a.mp4", "annotations": "a.json", "end": 10},
        {"clip": "overlapping", "video": "copy.mp4", "annotations": "a.json", "start": 9, "end": 12},
        {"clip": "later", "video": "a.mp4", "annotations": "a.json", "start": 10},
        {"clip": "other", "video": "b.mp4", "annotations": "b.json"},
    ]
    planned = plan("spotter_loco", rows)
    assert [clip.clip for clip in fold_clips(planned, planned.sheets.clips["first"])] == ["later", "other"]


def test_only_the_clips_routed_to_a_decoder_are_tracked(plan):
    planned = plan("routed", routed={"cameras": {"phone": "rallyarb", "broadcast": "spotter"}})
    assert [clip.clip for clip in planned.clips if is_tracked(planned, clip)] == ["a"]


@pytest.mark.parametrize(
    ("system", "config", "message"),
    [
        ("vlm", {}, "has no default. Set vlm.endpoint and vlm.model"),
        ("spotter", {"spotter": {"checkpoint": "gone.pt"}}, "'gone.pt', which is no file"),
        ("spotter", {"spotter": {"checkpoint": "old.pt", "crop": "centre"}}, "brings its own crop"),
        ("spotter", {"spotter": {"train_splits": ["trian"]}}, "Did you mean 'train'"),
        ("spotter", {"spotter": {"backbone": "resnet18", "steps": 0}}, "has to be trained"),
        ("spotter_loco", {"spotter": {"train_splits": ["train"]}}, "at least two clips"),
        ("routed", {}, "routed.cameras is missing"),
        ("routed", {"routed": {"cameras": {"Phone": "rallyarb"}}}, "Did you mean 'phone'"),
        ("routed", {"routed": {"cameras": {"phone": "spoter"}}}, "Did you mean 'spotter'"),
        ("routed", {"routed": {"cameras": {"phone": "routed"}}}, "cannot route to itself"),
        ("routed", {"routed": {"cameras": {"phone": "vlm"}}}, "Set vlm.endpoint"),
        ("routed", {"routed": {"cameras": {"fence": "spotter_loco"}}}, r"row 4 \(c\): is routed to spotter_loco"),
        ("fused", {"fused": {"bounces": "spotter"}}, "fused.bounces and fused.rest"),
        ("fused", {"fused": {"bounces": "spotter", "rest": "routed"}}, "not itself made of others"),
    ],
)
def test_settings_that_cannot_work_are_refused_while_planning(plan, system, config, message):
    with pytest.raises(InputError, match=message):
        plan(system, **config)


@pytest.mark.parametrize(("system", "extra"), [("spotter", "spotter"), ("spotter_loco", "spotter"), ("vlm", "vlm")])
def test_without_timm_and_httpx2_the_rest_is_planned_and_the_extra_is_named(plan, monkeypatch, system, extra):
    for module in ("timm", "httpx2"):
        monkeypatch.setitem(sys.modules, module, None)
    assert "results/clips/a/events/rallyarb.json" in files_of(plan("rallyarb"), [EVENTS])
    with pytest.raises(InputError, match=rf"pip install '.*\[{extra}\]'"):
        plan(system)


def test_fusion_takes_bounces_from_the_first_and_hits_with_their_player_from_the_second():
    first = Events(10, (Event(3, 0.3, "H"), Event(9, 0.9, "B")))
    second = Events(10, (Event(4, 0.4, "H", player="near"), Event(7, 0.7, "B"), Event(15, 1.5, "H")))
    assert fuse(first, second).events == (second.events[0], first.events[1], second.events[2])


@pytest.mark.parametrize(("fps", "frame", "time"), [(25, 5, 0.2), (49.95, 10, 0.205)])
def test_fusion_counts_the_bounces_in_the_frames_of_the_hits(fps, frame, time):
    assert fuse(Events(50, (Event(10, 0.205, "B"),)), Events(fps, ())) == Events(fps, (Event(frame, time, "B"),))


def test_a_change_to_the_readers_of_annotations_reruns_no_detector(tmp_path):
    checkout = Path(__file__).parents[2]
    sources = shutil.ignore_patterns("weights", "__pycache__")
    package = shutil.copytree(checkout / "src" / "rallyflow", tmp_path / "rallyflow", ignore=sources)
    modules = [system.__module__ for system in SYSTEMS.values()]

    def fingerprint():
        return Fingerprints(package, tmp_path / "cache.json").of(checkout / "scripts" / "detect_events.py", *modules)

    def edit(module):
        with (package / "events" / f"{module}.py").open("a") as file:
            file.write("EDITED = True\n")

    before = fingerprint()
    for reader in ("entries", "files", "formats", "vocabulary"):
        edit(reader)
    assert fingerprint() == before
    edit("writing")
    assert fingerprint() != before


def test_routing_published_predictions_gives_the_sum_of_their_counts(study, data):
    benchmark = data / "benchmark"
    listed = json.loads((benchmark / "eval/manifest.json").read_text())["clips"]
    cameras = {clip["clip"]: "broadcast" if "broadcast" in clip["camera"] else "other" for clip in listed}
    folders = {"e2e_spot": "eval/baselines/e2e_spot_rny008/preds", "published_rallyarb": "eval/preds"}
    route = {"broadcast": "e2e_spot", "other": "published_rallyarb"}
    study.sheet(
        "clips",
        *({"clip": c, "camera": cameras[c], "annotations": benchmark / f"data/gt/{c}.events_gt.json"} for c in cameras),
    )
    study.sheet(
        "predictions",
        *(
            {"system": s, "clip": c, "path": benchmark / folders[s] / f"{c}.pred.json"}
            for s in folders
            for c in cameras
        ),
    )
    study.config(
        events={"systems": ["routed"]},
        routed={"cameras": {"broadcast": "e2e_spot"}, "otherwise": "published_rallyarb"},
        fused={"bounces": "published_rallyarb", "rest": "e2e_spot"},
    )

    study.run("evaluation", "results/clips/grass_am_40s/events/fused.json")

    parts, routed = Counter(), Counter()
    for row in study.table("evaluation/scores.csv"):
        counts = {(row["label"], column): int(row[column]) for column in ("tp", "fp", "fn")}
        if row["group_by"] == "clip" and row["system"] == route[cameras[row["group"]]]:
            parts.update(counts)
        elif (row["system"], row["group_by"]) == ("routed", "all"):
            routed.update(counts)
    assert routed == parts
    assert routed["bounce", "tp"] > 8
    events = {s: read_events(study.path / f"results/clips/grass_am_40s/events/{s}.json") for s in ("fused", *folders)}
    assert events["fused"] == fuse(events["published_rallyarb"], events["e2e_spot"])
