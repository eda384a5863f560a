"""The guides in docs/guides/, each followed step by step on a generated rally and walk."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rallyflow.biomechanics.opensim import write_trc
from rallyflow.motion.reading import read_motion
from rallyflow.synthetic.film import DEMO_FPS, DEMO_SHOTS, Film
from rallyflow.synthetic.motion import step_and_swing
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.video.writer import write_video

CHECKOUT = Path(__file__).resolve().parents[2]
STEP = re.compile(r"```(sh|python)\n(.*?)```|<!-- (cells) of (.*?)\n\n(?!\|)", re.DOTALL)
"""Commands, a program, or cells to fill in."""
SECONDS = 4


def run(folder, *command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def rows_of(path, delimiter=","):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter=delimiter))


def fill_cells(folder, step):
    name, _, *table = step.splitlines()
    header, _, values = ([cell.strip() for cell in line.strip("|").split("|")] for line in table)
    path = folder / name.removesuffix(" -->")
    [row] = rows_of(path, "\t")
    assert row[header[0]] == values[0]
    assert set(header) <= row.keys()
    path.write_text("\t".join(row) + "\n" + "\t".join((row | dict(zip(header, values, strict=True))).values()) + "\n")
    return ""


def follow(guide, folder):
    """All that the guide's steps print."""
    actions = {
        "sh": lambda folder, commands: run(folder, "bash", "-ec", commands),
        "python": lambda folder, program: run(folder, sys.executable, "-c", program),
        "cells": fill_cells,
    }
    steps = STEP.finditer((CHECKOUT / "docs" / "guides" / f"{guide}.md").read_text())
    return "".join(actions[step[1] or step[3]](folder, step[2] or step[4]) for step in steps)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What a reader brings."""
    folder = tmp_path_factory.mktemp("files")
    film = Film(simulate_rally(0, DEMO_SHOTS), broadcast_camera(640, 360))
    write_video(folder / "final.mp4", film.frames(DEMO_FPS, end=SECONDS), DEMO_FPS)
    lines = [f"{event.frame},{event.label}" for event in film.events(DEMO_FPS, end=SECONDS).events]
    (folder / "truth.csv").write_text("\n".join(["frame,label", *lines]))
    (folder / "mine.csv").write_text("\n".join(["frame,label", *lines[:-1]]))
    walk = step_and_swing()[:40]
    for method, noise in (("gt", 0), ("ours", 0.03)):
        (folder / method).mkdir()
        np.save(folder / method / "walk.npy", walk + np.random.default_rng(0).normal(0, noise, walk.shape))
    write_trc(read_motion(folder / "gt" / "walk.npy", fps=50), folder / "walk.trc")
    return folder


@pytest.fixture
def folder(files, tmp_path):
    return Path(shutil.copytree(files, tmp_path / "desk"))


def test_a_match_is_analysed_and_sent(folder):
    follow("match", folder)
    clip = folder / "study/results/clips/final"
    assert [point["server"] for point in rows_of(clip / "points.csv")] == ["Ana"]
    assert (folder / "first_point.mp4").stat().st_size
    assert "Bea" in (folder / "study/results/share/report.html").read_text()

    # Checked here and not in tests/released, whose stored study has no video.
    released = json.loads((CHECKOUT / "tests/released/surface.json").read_text())["outputs_of_a_video"]
    run(folder, "rallyflow", "run", "study", "overlay")
    assert all((clip / name).stat().st_size for name in released)
    assert set(released["detections.csv"]) <= rows_of(clip / "detections.csv")[0].keys()
    assert set(released["detections.json"]) <= json.loads((clip / "detections.json").read_text()).keys()


def test_a_detector_is_scored(folder):
    assert "precision" in follow("detector", folder)
    verdicts = [row["verdict"] for row in rows_of(folder / "study/results/clips/final/matches/mine.csv")]
    assert set(verdicts[:-1]) == {"correct"}
    assert verdicts[-1] == "missed"


def test_estimators_are_compared(folder):
    assert r"\begin{tabular}" in follow("estimators", folder)
    methods = {row["method"]: row for row in rows_of(folder / "study/results/plausibility/by_method.csv")}
    assert float(methods["ours"]["jitter_mm"]) > 10 > float(methods["gt"]["jitter_mm"])


def test_a_trial_is_checked(folder):
    follow("laboratory", folder)
    forces = rows_of(folder / "study/results/motions/walk/forces.csv")
    assert np.mean([float(row["total_fz_n"]) for row in forces]) == pytest.approx(72.6 * 9.81, rel=0.1)


def test_a_cluster_run_is_planned(folder):
    assert "detect_ball" in follow("cluster", folder)
    assert not list((folder / "study").glob("results/**/*.csv"))
