import warnings

import numpy as np
import pytest

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.geometry.vectors import degrees_between, length
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.anatomy import plumb_line, stature
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.ground import find_ground
from rallyflow.motion.inspection.checks import inspect_motion
from rallyflow.motion.reading import read_motion, read_points
from rallyflow.motion.row_cells import describe_motion


@pytest.mark.parametrize(
    ("name", "frames", "cells"),
    [
        ("cmu_02_01_walk.bvh", 343, (None, 120, "0.056444", "y")),
        ("cmu_05_06_dance.bvh", 885, (None, 120, "0.056444", "y")),
        ("brekel_kinect.bvh", 120, (None, 30, "cm", "y")),
        ("humanml3d_012314.npy", 170, ("smpl22", None, "m", "y")),
        ("neural_physcap_output.npy", 990, ("physcap16", None, "m", "auto")),
    ],
)
def test_files_of_other_tools_give_an_upright_adult(name, frames, cells, data):
    path = data / "motion_files" / name
    assert tuple(describe_motion(path).values()) == cells
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The frame is tilted", RallyflowWarning)
        motion = read_motion(path, fps=cells[1] or 20)
    assert len(motion) == frames
    assert 1.5 < stature(motion) < 1.9
    assert degrees_between(plumb_line(motion).mean(axis=0), np.array([0, 0, 1])) < 6


def test_the_cmu_walk_has_a_walking_speed_from_its_first_frame(data):
    walk = read_motion(data / "motion_files" / "cmu_02_01_walk.bvh")
    speeds = length(np.diff(walk.joint("pelvis"), axis=0)) * walk.fps
    assert 0.8 < speeds.min() < speeds.max() < 2


def test_real_motion_capture_passes_and_its_mirror_image_does_not(data, save):
    for path in sorted((data / "h36m" / "mocap").iterdir()):
        assert len(read_motion(path, "h36m32", 50, "mm", "z")) == 200
        with pytest.raises(InputError, match="left and right are swapped"):
            read_motion(save(np.load(path) * (-1, 1, 1)), fps=50)


def test_triangulation_beats_the_given_one_on_every_sequence(data):
    h36m, ours = data / "h36m", []
    for path in sorted((h36m / "mocap").iterdir()):
        truth, given = (read_motion(h36m / folder / path.name, fps=50) for folder in ("mocap", "triangulated"))
        found = motion_from_views(h36m / "detections2d" / f"{path.stem}.npz", h36m / "cameras.json", fps=50)
        ours.append(pose_errors(found, truth)["mpjpe_g_mm"])
        assert ours[-1] < pose_errors(given, truth)["mpjpe_g_mm"]
    assert np.mean(ours) < 57.2  # The paper's baseline.


def test_every_movement_is_read_with_no_joint_map(data):
    paths = [path for path in (data / "movements").glob("*/*") if path.suffix not in (".mot", ".sto")]
    assert len(paths) > 40
    for path in paths:
        with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
            motion = read_motion(path, units=0.0254 if path.name.startswith("sfu") else None)
        assert 1.45 < stature(motion) < 1.95, path
        assert abs(np.quantile(motion.positions[..., 2].min(axis=1), 0.1)) < 0.12, path


def test_joint_centres_agree_with_those_of_plug_in_gait(data):
    path = data / "movements" / "forces" / "btk_pig_walk.c3d"
    with pytest.warns(RallyflowWarning, match="LFHD"):
        motion, stored = read_motion(path), read_points(path)
    for part, label in {"hip": "FEP", "knee": "FEO", "ankle": "TIO", "shoulder": "HUP", "elbow": "HUO"}.items():
        for side in ("left", "right"):
            theirs = stored.points[:, stored.names.index(side[0].upper() + label)] / 1000
            assert np.nanmean(length(motion.joint(f"{side}_{part}") - theirs)) < 0.025


def test_a_rest_pose_that_fades_into_a_jog_is_dropped(data):
    jog = read_motion(data / "movements" / "athletic" / "cmu_16_36_jog_daz.bvh")
    speeds = length(np.diff(jog.positions, axis=0)).mean(axis=1) * jog.fps
    assert jog.start_s < 0.1
    assert speeds[:10].max() < 1.3 * np.median(speeds)


@pytest.mark.parametrize(
    ("name", "frames", "fps", "height", "kinds"),
    [
        ("reported/opencap_walk.trc", 121, 60, 1.75, []),
        ("reported/theia_rotations.c3d", 170, 85, 1.72, []),
        ("reported/nexus_repeated_parameter.c3d", 255, 100, 1.74, []),
        ("reported/qualisys_walk.c3d", 300, 200, 1.55, []),
        ("reported/cortex_count_a.trc", 131, 100, 1.62, []),
        ("reported/tennis_serve.c3d", 100, 50, 1.65, []),
        ("reported/nexus_trajectories.csv", 100, 50, 1.65, []),
        ("reported/motive_markers.csv", 100, 50, 1.65, []),
        ("reported/ktk_markers.csv", 100, 50, 1.65, []),
        ("reported/bandai_walk_a.bvh", 60, 30, 1.53, []),
        ("reported/sit_to_stand_start.trc", 201, 100, 1.91, ["furniture"]),
        ("reported/pinned_crouch_a.bvh", 60, 30, 1.72, ["pinned"]),
        ("reported/drift_walking_10cm_s.npz", 120, 30, 1.54, ["drift"]),
        ("reported/starts_under_floor.npz", 238, 100, 1.76, ["penetration"]),
        ("model_outputs/mdm_results.npy", 196, 20, 1.69, []),
        ("model_outputs/momask.bvh", 80, 20, 1.66, []),
    ],
)
def test_files_of_laboratories_and_models_are_read_and_judged(name, frames, fps, height, kinds, data):
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):
        motion = read_motion(data / name)
    assert (len(motion), motion.fps) == (frames, fps)
    assert stature(motion) == pytest.approx(height, abs=0.01)
    findings = inspect_motion(motion, find_ground(motion)).findings
    assert [finding.kind for finding in findings if finding.grade != "note"] == kinds


def test_what_cannot_be_used_is_refused_for_what_it_lacks(data):
    assert read_points(data / "reported" / "optitrack_arena.c3d").points.shape == (200, 36, 3)
    for name, message in (("optitrack_arena.c3d", "36 points.*joint map"), ("sports2d_side_view.trc", "is flat")):
        with pytest.raises(InputError, match=message):
            read_motion(data / "reported" / name)


def test_jumping_jacks_and_a_holistic_landmarker_get_no_warning(data):
    assert len(read_motion(data / "reported" / "jumping_jacks.bvh", units=0.056444)) == 60
    assert "left_heel" in read_motion(data / "reported" / "freemocap_543.npy", fps=30).joints
