"""docs/tutorial.md, followed step by step on the first seconds of the demo's rally and motion."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rallyflow.synthetic.film import DEMO_FPS, DEMO_SHOTS, Film
from rallyflow.synthetic.motion import step_and_swing
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.video.writer import write_video

CHECKOUT = Path(__file__).resolve().parents[2]
PAGE = CHECKOUT / "docs" / "tutorial.md"
STEP = re.compile(r"```(sh|diff)\n(.*?)```|<!-- (cells) of (.*?)\n\n(?!\|)", re.DOTALL)
"""Commands, an edit of a file, or cells to fill in."""


def run_commands(folder, commands):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", commands], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def edit_file(folder, diff):
    name, old, new = diff.splitlines()
    path = folder / name.removeprefix("--- ")
    assert old[1:] in path.read_text()
    path.write_text(path.read_text().replace(old[1:], new[1:], 1))


def fill_cells(folder, step):
    name, _, header, _, values = step.splitlines()
    cells = dict(zip(header.replace("|", " ").split(), values.replace("|", " ").split(), strict=True))
    path = folder / name.removesuffix(" -->")
    [row] = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
    assert row["clip"] == cells["clip"]
    assert cells.keys() <= row.keys()
    path.write_text("\t".join(row) + "\n" + "\t".join((row | cells).values()) + "\n")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    demo = folder / "results" / "demo"
    demo.mkdir(parents=True)
    film = Film(simulate_rally(0, DEMO_SHOTS), broadcast_camera(640, 360))
    write_video(demo / "rally.mp4", film.frames(DEMO_FPS, end=4), DEMO_FPS)
    np.save(demo / "sound.npy", step_and_swing()[:40])
    actions = {"sh": run_commands, "diff": edit_file, "cells": fill_cells}
    for step in STEP.finditer(PAGE.read_text()):
        actions[step[1] or step[3]](folder, step[2] or step[4])
    return folder / "study" / "results"


def test_the_tutorial_ends_in_a_report_with_the_correction(results):
    assert "forehand" in (results / "report.html").read_text()
    matches = csv.DictReader((results / "clips/rally/matches/rallyarb_plus.csv").read_text().splitlines())
    assert ("67", "66", "correct") in {(m["annotated_frame"], m["predicted_frame"], m["verdict"]) for m in matches}
    assert not json.loads((results / "motions/forehand/metrics.json").read_text())["fell"]


def test_a_video_gives_the_released_outputs(results):
    """Here and not in tests/released, whose stored study has no video."""
    released = json.loads((CHECKOUT / "tests/released/surface.json").read_text())["outputs_of_a_video"]
    clip = results / "clips" / "rally"
    subprocess.run([Path(sys.executable).with_name("rallyflow"), "run", results.parent, "overlay"], check=True)
    assert all((clip / name).stat().st_size for name in released)
    assert set(released["detections.csv"]) <= set((clip / "detections.csv").read_text().splitlines()[0].split(","))
    assert set(released["detections.json"]) <= json.loads((clip / "detections.json").read_text()).keys()


def test_the_pictures_exist():
    pictures = re.findall(r"!\[.*?\]\((.*?)\)", PAGE.read_text())
    assert pictures
    assert all((PAGE.parent / picture).is_file() for picture in pictures)
