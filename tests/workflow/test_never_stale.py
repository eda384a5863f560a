"""Whatever befell a study, one plain call brings it up to date, and nothing that a user wrote is lost."""

import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from rallyflow.errors import InputError
from rallyflow.study.call import LOCK
from rallyflow.study.checks import check_folder

RALLYFLOW = Path(sys.executable).with_name("rallyflow")
CLIP = {"clip": "a", "track": "track.csv", "annotations": "a.csv"}
NOBODY = 65534


@pytest.fixture(scope="module")
def original(new_study, sample):
    study = new_study()
    for file in (sample.track, sample.track.with_suffix(".json")):
        shutil.copy(file, study.path)
    annotate(study, hits=1)
    study.sheet("clips", CLIP)
    study.config(events={"systems": ["rallyarb_plus"]})
    study.rallyflow()
    return study


@pytest.fixture
def done(original, tmp_path):
    return replace(original, path=shutil.copytree(original.path, tmp_path / "study"))


def annotate(study, hits):
    study.write("a.csv", "frame,label\n" + "".join(f"{10 * hit},hit\n" for hit in range(hits)))


def scored_hits(study):
    [row] = (row for row in study.table("evaluation/scores.csv") if (row["group"], row["label"]) == ("all", "hit"))
    return int(row["tp"]) + int(row["fn"])


def start(study):
    return subprocess.Popen([RALLYFLOW, "run", study.path], stdout=subprocess.PIPE, text=True, process_group=0)


def wait_for_a_job(study, call):
    while not any(study.path.glob("results/.unfinished/*/drafts-*")):
        assert call.poll() is None
        time.sleep(0.005)


def set_aside(study, name):
    return [path.read_text() for path in study.path.glob(f"set_aside/*/{name}")]


def test_after_the_matching_job_found_the_disk_full(done):
    annotate(done, hits=2)
    log = done.path / "logs/match_events/a/rallyarb_plus.log"
    blocked = done.path / "results/.unfinished"
    shutil.rmtree(blocked, ignore_errors=True)
    blocked.touch()
    assert any("free space" in line for line in done.rallyflow(fails=True)), log.read_text()
    assert not (done.path / "results/evaluation/scores.csv").exists()
    blocked.unlink()
    done.rallyflow()
    assert scored_hits(done) == 2


def test_after_kill_9_the_same_command_goes_on(done):
    annotate(done, hits=2)
    with start(done) as call:
        wait_for_a_job(done, call)
        os.killpg(call.pid, signal.SIGKILL)
    done.run()
    assert scored_hits(done) == 2


def test_a_second_call_waits_for_the_first(done):
    annotate(done, hits=2)
    with start(done) as first:
        wait_for_a_job(done, first)
        assert "Nothing to be done: the results are up to date." in done.rallyflow()
    assert first.returncode == 0
    assert scored_hits(done) == 2


def test_a_call_says_that_it_waits_and_then_goes_on(done):
    annotate(done, hits=2)
    with (done.path / LOCK).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        second = subprocess.Popen([RALLYFLOW, "run", done.path, "evaluation"], stderr=subprocess.PIPE, text=True)
        assert "Waiting" in second.stderr.readline()
    _, said = second.communicate()
    assert second.returncode == 0, said
    assert scored_hits(done) == 2


def test_a_copy_without_metadata_sees_an_edit_with_an_older_date(done):
    shutil.rmtree(done.path / ".snakemake")
    annotate(done, hits=3)
    os.utime(done.path / "a.csv", (0, 0))
    corrected = {"list_shots a", "list_rallies a", "tabulate_statistics"}
    assert done.run().jobs == {"match_events a rallyarb_plus", *corrected, "score_events", "write_report"}
    assert scored_hits(done) == 3


def test_scores_that_no_longer_belong_are_set_aside_and_notes_stay(done):
    scores = (done.path / "results/evaluation/scores.csv").read_text()
    done.write("results/evaluation/my_notes.txt", "mine")
    done.sheet("clips", CLIP | {"annotations": ""})
    assert "Set aside" not in "".join(done.rallyflow("--dry-run"))
    assert scored_hits(done) == 1
    assert any(line.startswith("Set aside 7 old results") for line in done.rallyflow())
    assert [path.name for path in (done.path / "results/evaluation").iterdir()] == ["my_notes.txt"]
    assert set_aside(done, "evaluation/scores.csv") == [scores]


def test_a_result_that_was_edited_in_place_is_kept_and_made_anew(done):
    rallies = done.path / "results/clips/a/rallies.csv"
    made = rallies.read_text()
    rallies.write_text("mine")
    assert any("rallies.csv, were edited" in line for line in done.rallyflow())
    assert (rallies.read_text(), set_aside(done, "clips/a/rallies.csv")) == (made, ["mine"])


def test_a_study_made_of_its_own_files_can_move(study, sample, tmp_path):
    study.path.mkdir()
    shutil.copy(sample.motion["path"], study.path / "swing.npy")
    subprocess.run([RALLYFLOW, "init", study.path, study.path / "swing.npy", "--fps", "50"], check=True)
    study.run("results/motions/swing/clean.npz")
    study.path = study.path.rename(tmp_path / "moved")
    assert study.run("results/motions/swing/clean.npz").jobs == set()


def test_mending_an_absolute_path_reruns_nothing(done):
    done.sheet("clips", CLIP | {"track": done.path / "track.csv"})
    assert done.run().jobs == set()


def test_under_keep_going_the_report_has_the_good_rows_and_names_the_bad(done):
    done.write("late.csv", "frame,label\n9000,B\n")
    done.sheet(
        "clips", CLIP | {"clip": "typo", "track": "trak.csv"}, CLIP, CLIP | {"clip": "late", "annotations": "late.csv"}
    )
    printed = "\n".join(done.rallyflow("--keep-going", fails=True))
    page = (done.path / "results/report.html").read_text()
    for words in ("row 2 (typo): the track file", "row 4 (late): late.csv, row 2"):
        assert printed.count(words) == 1
        assert words in page
    assert {row["group"] for row in done.table("evaluation/scores.csv")} == {"all", "a"}
    assert "Report: " in printed


def test_touch_takes_the_results_as_they_are(done):
    shutil.rmtree(done.path / "results/clips/a/.provenance")
    done.rallyflow("--touch")
    assert done.run().jobs == set()


def test_verbose_and_dry_runs_show_snakemakes_own_output(done):
    annotate(done, hits=2)
    assert any(line.endswith("rule match_events:") for line in done.rallyflow("--dry-run"))
    assert scored_hits(done) == 1
    assert any(line.endswith("rule match_events:") for line in done.rallyflow("--verbose"))


def test_a_read_only_study_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or NOBODY)  # Root may write anywhere.
    try:
        with pytest.raises(InputError, match="cannot be written to"):
            check_folder(Path())
    finally:
        os.seteuid(user)


def test_a_study_under_a_folder_with_braces_is_refused_in_a_sentence(done, tmp_path):
    (tmp_path / "{x}").mkdir()
    done.path = done.path.rename(tmp_path / "{x}" / "study")
    [line] = done.rallyflow(fails=True)
    assert line.endswith("Snakemake takes braces in a path for a placeholder. Rename that folder.")
    assert "Traceback" not in done.run(fails=True).output


def test_a_dangling_results_link_is_refused_in_a_sentence(done):
    shutil.rmtree(done.path / "results")
    (done.path / "results").symlink_to("/nowhere/results")
    [line] = done.rallyflow(fails=True)
    assert "results: links to /nowhere/results, which is not there" in line
    assert done.run(fails=True).output.endswith("Connect it, or mend the link.\n")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_ends_in_a_sentence_and_the_same_command_goes_on(done, stop):
    annotate(done, hits=2)
    command = [RALLYFLOW, "run", done.path, "--keep-going"]
    heed = partial(signal.signal, stop, signal.SIG_DFL)  # A shell's background job, as pytest may be, ignores Ctrl-C.
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, process_group=0, preexec_fn=heed
    ) as call:
        wait_for_a_job(done, call)
        os.killpg(call.pid, stop)
        said = [line for line in call.stdout.read().splitlines() if not line.startswith(("Running", "Set aside"))]
    assert said == ["Stopped. The same command goes on from here."]
    assert call.returncode == 130
    done.rallyflow()
    assert scored_hits(done) == 2


def test_an_edit_is_seen_where_the_rule_plan_may_not_run(done):
    annotate(done, hits=2)
    for path in done.path.glob("results/**/*.*"):
        os.utime(path, (0, time.time() - 60))
    done.run("results/evaluation/scores.csv", "--allowed-rules", "match_events", "score_events")
    assert scored_hits(done) == 2
