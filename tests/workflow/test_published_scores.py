"""The benchmark's frozen predictions, scored by the workflow, give its published figures."""

import json

import pytest

PUBLISHED = {"tp": "tp", "fp": "fp", "fn": "fn", "precision": "P", "recall": "R", "f1": "F1"}


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "benchmark" / "expected.json").read_text())["rows"]


@pytest.fixture(scope="module")
def scored(data, expected, new_study):
    benchmark, study = data / "benchmark", new_study()
    clips, predictions = {}, []
    for system, row in expected.items():
        manifest = benchmark / row["manifest"]
        for clip in json.loads(manifest.read_text())["clips"]:
            second = benchmark / "annotation" / "results" / f"{clip['clip']}.events_gt.A2.json"
            clips[clip["clip"]] = {key: clip[key] for key in ("clip", "split", "camera")} | {
                "annotations": manifest.parent / clip["gt"],
                "annotations2": second if second.exists() else "",
            }
            predictions.append({"system": system, "clip": clip["clip"], "path": manifest.parent / clip["pred"]})
    study.sheet("clips", *clips.values())
    study.sheet("predictions", *predictions)
    study.run("evaluation")
    return study


@pytest.mark.parametrize(("view", "table"), [("rally_only", "scores.csv"), ("raw", "scores_raw.csv")])
def test_every_pooled_count_f1_and_bound_is_the_published_one(scored, expected, view, table):
    rows = {(r["system"], r["group"], r["label"]): r for r in scored.table(f"evaluation/{table}")}
    splits = [(system, *split) for system, views in expected.items() for split in views.get(view, {}).items()]
    assert len(splits) >= (10 if view == "rally_only" else 2)
    for system, split, published in splits:
        for label in ("bounce", "hit"):
            row, pooled = rows[system, split, label], published["pooled"][label]
            assert {key: float(row[key]) for key in PUBLISHED} == {key: pooled[PUBLISHED[key]] for key in PUBLISHED}
            assert [float(row["f1_low"]), float(row["f1_high"])] == published["bootstrap"][f"{label}_f1"]


def test_confusions_are_the_published_ones(scored, expected):
    rows = {(row["system"], row["group"]): row for row in scored.table("evaluation/confusions.csv")}
    for system, views in expected.items():
        for split, published in views["rally_only"].items():
            found = [int(rows[system, split][column]) for column in ("hit_as_bounce", "bounce_as_hit")]
            assert found == [published["pooled"]["conf_HtoB"], published["pooled"]["conf_BtoH"]]


def test_the_sweep_passes_through_the_scores(scored):
    pooled = {(r["system"], r["label"]): r["f1"] for r in scored.table("evaluation/scores.csv") if r["group"] == "all"}
    sweep = scored.table("evaluation/sweep.csv")
    assert {(r["system"], r["label"]): r["f1"] for r in sweep if r["tolerance_s"] == "0.15"} == pooled


def test_annotator_agreement_is_the_published_one(scored, data):
    published = json.loads((data / "benchmark" / "annotation" / "results" / "pooled.json").read_text())
    rows = {row["view"]: row for row in scored.table("evaluation/agreement.csv") if row["group_by"] == "all"}
    assert {view: {key: float(rows[view][key]) for key in figures} for view, figures in published.items()} == published
