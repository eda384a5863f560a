import json
from dataclasses import replace

import numpy as np
import pytest

from rallyflow.errors import RallyflowWarning
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import PLANTED_FEET
from rallyflow.physics.assessment import assess
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.skeletons.joints import SIDES
from rallyflow.synthetic.faults import corrupt

SETTINGS = PhysicsSettings()


def judged(source, *run):
    return assess(source, find_ground(source), *run)


def test_the_sound_demo_is_plausible_and_its_twin_is_not(walk, walked, twin, toppled):
    sound = judged(walk, *walked, SETTINGS)
    leaning = judged(replace(twin, start_s=60), replace(toppled[0], start_s=60), toppled[1], SETTINGS)
    assert (sound["verdict"], sound["verdict_s"], sound["findings"]) == ("plausible", None, [])
    assert leaning["verdict"] == "implausible"
    assert "leans out of balance" in leaning["reason"]
    assert 60 <= leaning["verdict_s"] < 61
    assert 60 < leaning["failure_s"] < leaning["fall_s"] < 64
    assert json.loads(json.dumps(leaning, allow_nan=False)) == leaning


def test_what_cleaning_hides_is_still_judged(walk, walked):
    metrics = judged(corrupt(walk, "stretch"), *walked, SETTINGS)
    assert metrics["verdict"] == "implausible"
    assert "stretches by" in metrics["reason"]
    assert metrics["findings"][0]["about"] == "skeleton"


def test_a_failed_search_alone_is_doubt(walk, walked):
    reference, simulation = walked
    late = np.arange(len(reference)) >= 75
    for change in ({"fallen": np.where(late, "head", "")}, {"com": simulation.com + 0.3 * late[:, None]}):
        metrics = judged(walk, reference, replace(simulation, **change), SETTINGS)
        assert metrics["verdict"] == "uncertain"
        assert metrics["verdict_s"] == pytest.approx(3, abs=0.5)


def test_a_doubt_and_a_failed_search_confirm_each_other(walk, walked):
    reference, simulation = walked
    doubtful = corrupt(walk, "sink", 0.075)
    assert judged(doubtful, reference, simulation, SETTINGS)["verdict"] == "uncertain"
    fell = replace(simulation, fallen=np.full(len(reference), "head"))
    assert judged(doubtful, reference, fell, SETTINGS)["verdict"] == "implausible"


def test_a_failed_search_confirms_no_lean_in_a_frame_of_unknown_tilt(twin, toppled):
    metrics = judged(replace(twin, tilt_doubt_deg=8), *toppled, SETTINGS)
    assert metrics["verdict"] == "uncertain"
    assert "may be tilted by 8 degrees" in metrics["reason"]
    assert "leans" not in metrics["reason"]


def test_a_glitch_and_what_was_assumed_are_in_the_reason(walk, walked):
    positions = walk.positions.copy()
    positions[50, walk.joints.index("left_wrist")] += 0.3
    metrics = judged(replace(walk, positions=positions, assumed=(PLANTED_FEET,)), *walked, SETTINGS)
    assert metrics["verdict"] == "plausible"
    assert "at 2.00 s the left wrist leaps" in metrics["reason"]
    assert metrics["reason"].endswith("says nothing of sliding.")


def test_a_seat_is_outside_the_method_whatever_the_simulation_does(standing, stood):
    legs = [standing.joints.index(f"{side}_{part}") for side in SIDES for part in ("knee", "ankle", "toe")]
    positions = standing.positions.copy()
    positions[:, legs] += (0.38, 0, 0.38)
    fell = replace(stood[1], fallen=np.full(len(standing), "pelvis"))
    with pytest.warns(RallyflowWarning, match="one level floor"):
        assert (
            judged(replace(standing, positions=positions), stood[0], fell, SETTINGS)["verdict"] == "outside the method"
        )
