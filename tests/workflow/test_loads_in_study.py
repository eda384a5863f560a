"""Force plates, exports and a named shot, through the real workflow."""

import json
import shutil

import av
import numpy as np
import pandas as pd
import pytest

from rallyflow import api
from rallyflow.players.files import write_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.motion import step_and_swing
from rallyflow.synthetic.viewpoints import broadcast_camera


def targets(motion, *names):
    return [f"results/motions/{motion}/{name}" for name in names]


def test_exports_come_on_request_and_serve_as_a_laboratorys_files(study, sample):
    first = {"motion": "first", "mass": 80} | sample.motion
    study.sheet("motions", first)
    assert not any("export" in job for job in study.run("--dry-run").jobs)
    assert not any("simulate" in task for task in study.run("exports").made)
    for name in ("joints.trc", "ground_forces.mot"):
        shutil.copy(study.path / "results/motions/first" / name, study.path)
    study.sheet("motions", first, {"motion": "lab", "path": "joints.trc", "forces": "ground_forces.mot"})
    study.run(*targets("lab", "forces.csv"))
    about = json.loads((study.path / "results/motions/lab/forces.json").read_text())
    assert about["plates"] and about["mass_kg"] == pytest.approx(80, rel=0.02)
    assert len(study.table("motions/lab/angles.csv")) == len(study.table("motions/first/forces.csv"))
    loads, _ = api.find_loads(study.path / "joints.trc", forces=study.path / "ground_forces.mot")
    stored = pd.read_csv(study.path / "results/motions/lab/forces.csv")
    pd.testing.assert_frame_equal(loads, stored, atol=1e-4)
    assert loads.attrs == about
    study.write("ground_forces.mot", "time\tknee_angle_r\n0\t1\n")
    assert (
        "row 3 (lab): ground_forces.mot: has no column of a ground force" in study.run("--dry-run", fails=True).output
    )


def test_a_shot_is_lifted_drawn_over_its_video_and_marked(study, sample):
    skeleton = SKELETONS["smpl22"]
    joints = skeleton.select(step_and_swing())[:200:2] + np.array([0, -12, 0])
    joints = joints[:, [skeleton.names.index(name if name in skeleton.names else "head") for name in COCO17]]
    pixels = broadcast_camera(640, 360).project(joints)[:, None]
    study.path.mkdir()
    poses = PlayerPoses(np.insert(pixels, 2, 1, axis=3), np.concatenate([pixels.min(axis=2), pixels.max(axis=2)], 2))
    write_poses(poses, study.path / "poses.npz")
    files = {"video": sample.video, "track": sample.track, "annotations": sample.annotations, "poses": "poses.npz"}
    study.sheet("clips", {"clip": "rally", "court": sample.court} | files)
    study.sheet("motions", {"motion": "serve", "clip": "rally", "shot": "R1 S1"})
    study.config(events={"systems": []})
    study.run(*targets("serve", "forces.csv", "stroke.mp4"))
    [shot], forces = study.table("motions/serve/shot.csv"), study.table("motions/serve/forces.csv")
    assert shot == study.table("clips/rally/shots.csv")[0]
    assert float(forces[-1]["time"]) == pytest.approx(float(shot["time"]) + 1, abs=0.05)
    assert f'"contact":{shot["time"]}' in (study.path / "results/motions/serve/loads.js").read_text()
    with av.open(study.path / "results/motions/serve/stroke.mp4") as video:
        assert sum(1 for _ in video.decode(video=0)) == len(forces)
    assert not study.run("--dry-run", *targets("serve", "forces.csv")).jobs
