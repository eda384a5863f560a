"""The demo, as a user of the installed command gets it."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rallyflow.synthetic.film import DEMO_SHOTS
from rallyflow.synthetic.rally import simulate_rally

RALLYFLOW = Path(sys.executable).with_name("rallyflow")


@pytest.fixture(scope="module")
def demo(new_study):
    study = new_study()
    subprocess.run([RALLYFLOW, "init", study.path.name], cwd=study.path.parent, check=True)
    study.printed = study.rallyflow()
    return study


def test_the_run_says_little_and_ends_in_a_conclusion(demo):
    assert len(demo.printed) <= 25
    assert "Found 6 bounces and 6 hits in 1 clip." in demo.printed
    assert sum("Too few clips" in line for line in demo.printed) == 1
    assert demo.printed[-1] == f"Report: {demo.path}/results/report.html"


def test_the_known_events_are_found(demo):
    rows = [row for row in demo.table("evaluation/scores.csv") if row["group"] == "all"]
    f1 = {(row["system"], row["label"]): float(row["f1"]) for row in rows}
    assert min(f1["rallyarb_plus", "bounce"], f1["rallyarb_plus", "hit"]) >= 0.9
    assert f1["rallyarb", "bounce"] >= 0.9


def test_the_bounces_are_mapped_to_where_they_fell(demo):
    truth = [contact for contact in simulate_rally(0, DEMO_SHOTS).contacts if contact.label == "B"]
    rows = [row for row in demo.table("clips/demo_rally/bounces.csv") if row["system"] == "rallyarb_plus"]
    assert len(rows) >= DEMO_SHOTS - 1
    for row in rows:
        contact = min(truth, key=lambda contact: abs(contact.time - float(row["time"])))
        for axis, true in zip("xy", contact.position, strict=False):
            assert float(row[f"{axis}_m"]) == pytest.approx(true, abs=3 * float(row[f"{axis}_sd_m"]))


def test_the_twin_is_less_plausible(demo):
    sound, twin = demo.table("plausibility/scores.csv")
    assert float(twin["cd_mm"]) > 1.5 * float(sound["cd_mm"])
    assert float(twin["psd"]) + 10 < float(sound["psd"])
    assert float(twin["mpjpe_g_mm"]) > 0


def test_the_outputs_keep_their_published_form(demo):
    clip = demo.path / "results" / "clips" / "demo_rally"
    ball = demo.table("clips/demo_rally/ball.csv")
    assert list(ball[0]) == ["frame", "time", "x", "y", "detected"]
    with np.load(clip / "poses.npz") as poses:
        assert (poses["keypoints"].shape, poses["boxes"].shape) == ((len(ball), 2, 17, 3), (len(ball), 2, 4))
    events = json.loads((clip / "events" / "rallyarb_plus.json").read_text())
    assert {"frame", "time", "label", "x", "y", "player", "evidence"} <= events["events"][0].keys()
    assert ",".join(demo.table("evaluation/scores.csv")[0]) == (
        "system,group_by,group,label,tp,fp,fn,precision,recall,f1,f1_low,f1_high,offset_s,clips_started_from"
    )
    metrics = {"frames", "cd_mm", "psd", "footskate_pct", "penetration_mm", "preset", "seed", "steps"}
    assert metrics | {"motion", "method", "action"} <= demo.table("plausibility/scores.csv")[0].keys()


def test_the_report_says_that_it_is_synthetic(demo):
    assert "Synthetic data" in (demo.path / "results" / "report.html").read_text()


def test_a_second_run_has_nothing_to_do(demo):
    assert "Nothing to be done" in demo.run("--cores", "16").output


def test_the_results_that_are_shared_hold_no_weights(demo):
    assert [path.relative_to(demo.path).parts[0] for path in demo.path.rglob("*.tflite")] == [".rallyflow"]
