"""After each kind of change, the jobs that Snakemake really runs are those that depend on it, and no others."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from rallyflow.video.reader import open_video
from rallyflow.video.writer import write_video

CHECKOUT = Path(__file__).resolve().parents[2]
TARGETS = ("evaluation", "plausibility")
ANNOTATIONS = "frame,label\n30,hit\n50,bounce\n"
CLIPS = [
    {"clip": "filmed", "video": "rally.mp4", "end": 1, "annotations": "filmed.csv"},
    {"clip": "tracked", "track": "track.csv", "annotations": "tracked.csv"},
]
CONFIG = {"events": {"systems": ["rallyarb"], "poses": False}}

DECODING = {"detect_rallyarb filmed", "match_events filmed rallyarb", "score_events"}
TRACKING = {"track_ball filmed", *DECODING}
OTHER_TRACK = {"track_ball tracked", "detect_rallyarb tracked", "match_events tracked rallyarb"}
DETECTION = {"detect_ball filmed 0", "join_timelines filmed", *TRACKING}
MEASURING = {"measure_motion", "tabulate_motions"}


def call(study, *targets):
    """With the copy of the code that lies in the study, so that a test may edit it."""
    return study.run(*targets, env=os.environ | {"PYTHONPATH": str(study.path / "code" / "src")})


def run(study, *targets):
    return call(study, *targets).jobs


@pytest.fixture(scope="module")
def original(new_study, sample):
    study = new_study()
    for folder in ("src", "workflow", "scripts", "envs"):
        shutil.copytree(CHECKOUT / folder, study.path / "code" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in sample.video.parent.iterdir():
        shutil.copy(file, study.path)
    for clip in CLIPS:
        study.write(clip["annotations"], ANNOTATIONS)
    study.sheet("clips", *CLIPS)
    study.sheet("motions", {"motion": "swing"} | sample.motion | {"path": "motion.npy"})
    study.config(**CONFIG, physics=sample.brief_search)
    study.snakefile = study.path / "code" / "workflow" / "Snakefile"
    run(study)
    return study


@pytest.fixture
def done(original, tmp_path):
    """A finished study, moved to another folder."""
    path = shutil.copytree(original.path, tmp_path / "moved")
    return replace(original, path=path, snakefile=path / "code" / "workflow" / "Snakefile")


def append(path, text):
    path.write_text(path.read_text() + text)


def test_new_dates_notes_and_row_order_rerun_no_stage(done):
    for path in [*done.path.glob("*.*"), *(done.path / "code").rglob("*.*")]:
        path.touch()
    assert run(done) == set()
    done.sheet("clips", *(clip | {"notes": "windy"} for clip in reversed(CLIPS)))
    assert run(done, *TARGETS) <= {"score_events"}


def test_a_rate_stated_beside_a_video_reruns_only_the_report_which_overrules_it(done):
    done.sheet("clips", CLIPS[0] | {"fps": 30}, CLIPS[1])
    assert run(done) == {"write_report"}
    assert "gives fps as 30" in (done.path / "results" / "report.html").read_text()


def test_an_edited_annotation_reruns_its_matching_its_shots_the_scores_and_the_report(done):
    before = done.table("evaluation/scores_raw.csv")
    done.write("tracked.csv", ANNOTATIONS + "99,bounce\n")
    os.utime(done.path / "tracked.csv", (0, 0))
    corrected = {"list_shots tracked", "list_rallies tracked", "tabulate_statistics"}
    assert run(done) == {"match_events tracked rallyarb", *corrected, "score_events", "write_report"}
    assert done.table("evaluation/scores_raw.csv") != before


def test_a_new_clip_and_motion_run_only_their_own_jobs_and_the_summaries(done, sample):
    done.sheet("clips", CLIPS[1] | {"clip": "new"}, *CLIPS)
    done.sheet("motions", *({"motion": name} | sample.motion | {"path": "motion.npy"} for name in ("new", "swing")))
    # The events and the simulation are found again, as the new rows have the files of old ones.
    stages = ("track_ball", "read_motion", "find_ground", "clean_motion", "retarget")
    summaries = {"match_events new rallyarb", "measure_motion new", "score_events", "tabulate_motions"}
    assert call(done, *TARGETS).made == {f"{stage} new" for stage in stages} | summaries


def test_a_removed_clip_leaves_the_scores(done):
    done.sheet("clips", CLIPS[0])
    assert run(done, *TARGETS) == {"score_events"}
    assert {row["group"] for row in done.table("evaluation/scores.csv")} == {"all", "filmed"}


def test_a_replaced_video_with_an_older_date_is_decoded_again(done, sample):
    mirrored = ((frame.time, frame.rgb()[:, ::-1].copy()) for frame in open_video(sample.video).frames())
    write_video(done.path / "rally.mp4", mirrored, 25)
    os.utime(done.path / "rally.mp4", (0, 0))
    assert run(done, *TARGETS) == {
        "probe_video filmed",
        "detect_onsets filmed",
        *DETECTION,
    }


@pytest.mark.parametrize(
    ("change", "jobs"),
    [
        ({"tracking": {"max_gap": 0.1}}, TRACKING),
        ({"seed": 5}, {"score_events", "simulate", *MEASURING}),
        ({"physics": {"hull_margin_m": 0.1}}, MEASURING),
        ({"rallyarb_plus": {"min_confidence": 0.9}}, set()),
    ],
)
def test_a_changed_setting_reruns_what_reads_it(done, sample, change, jobs):
    done.config(**CONFIG | change | {"physics": sample.brief_search | change.get("physics", {})})
    assert run(done, *TARGETS) == jobs


@pytest.mark.parametrize(
    ("module", "jobs"),
    [
        ("ball/linking.py", TRACKING | OTHER_TRACK),
        ("../../scripts/track_ball.py", TRACKING | OTHER_TRACK),
        ("events/formats.py", {"match_events filmed rallyarb", "match_events tracked rallyarb", "score_events"}),
        ("evaluation/bootstrap.py", {"score_events", "tabulate_motions"}),
        ("physics/metrics.py", MEASURING),
    ],
)
def test_a_changed_module_reruns_what_imports_it(done, module, jobs):
    append(done.path / "code" / "src" / "rallyflow" / module, "\nEDITED = True\n")
    assert run(done, *TARGETS) == jobs


def test_reworded_docstrings_and_comments_rerun_nothing(done):
    for path in (done.path / "code").rglob("*.py"):
        path.write_text("# A comment.\n" + re.sub(r'^( *""")(?=[A-Z])', r"\1Reworded. ", path.read_text(), flags=re.M))
    assert run(done) == set()


def test_reworded_errors_and_warnings_rerun_nothing(done):
    for path in (done.path / "code").rglob("*.py"):
        path.write_text(re.sub(r'\b((?:InputError|warn)\(\s*f?")', r"\1Reworded. ", path.read_text()))
    errors = done.path / "code/src/rallyflow/errors.py"
    errors.write_text(errors.read_text().replace("Did you mean", "Perhaps"))
    assert run(done) == set()


def test_a_change_of_code_that_gives_the_same_result_costs_nothing_after_it(done):
    append(done.path / "code/src/rallyflow/motion/reading.py", "\nEDITED = True\n")
    made = call(done, "plausibility").made
    assert made == {"read_motion swing"}


def test_a_new_mujoco_reruns_the_simulation(done):
    metadata = "Metadata-Version: 2.1\nName: mujoco-core\nVersion: 99.0\n"
    done.write("code/src/mujoco_core-99.0.dist-info/METADATA", metadata)
    made = call(done, *TARGETS).made
    assert "simulate swing" in made
    assert not any("filmed" in task for task in made)


def test_changed_weights_rerun_detection(done):
    package = done.path / "code" / "src" / "rallyflow"
    weights = package / "ball" / "weights" / "detector.npz"
    weights.write_bytes(weights.read_bytes() + b"\0")
    assert run(done, *TARGETS) == DETECTION
