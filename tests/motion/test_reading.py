"""What a sheet declares is checked against the body, and what it leaves out is found."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.motion.reading import read_motion
from rallyflow.motion.row_cells import describe_motion
from rallyflow.skeletons.joints import LIMB_JOINTS
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.synthetic.motion import step_and_swing

STORED_AS = {
    "z": lambda p: p,
    "y": lambda p: p[..., [0, 2, 1]] * (1, 1, -1),
    "-y": lambda p: p[..., [0, 2, 1]] * (1, -1, 1),
    "-z": lambda p: p * (1, -1, -1),
    "x": lambda p: p[..., [2, 0, 1]],
    "-x": lambda p: p[..., [2, 0, 1]] * (-1, -1, 1),
}
PER_METRE = {"m": 1, "cm": 100, "mm": 1000}
LEFT = [1, 4, 7, 10, 13, 16, 18, 20]
RIGHT = [2, 5, 8, 11, 14, 17, 19, 21]


def turned(points, axis, degrees):
    return points @ Rotation.from_euler(axis, degrees, degrees=True).as_matrix().T


def in_layout(walk, name):
    """The walk with its points where a skeleton has them."""
    spare = {
        "nose": walk.joint("head") + np.array([0.1, 0, -0.03]),
        **{f"{side}_heel": walk.joint(f"{side}_ankle") - (0.05, 0, 0.05) for side in ("left", "right")},
    }
    array = np.repeat(walk.joint("pelvis")[:, None], SKELETONS[name].size, axis=1)
    for joint, indices in SKELETONS[name].joints.items():
        array[:, list(indices)] = (spare[joint] if joint in spare else walk.joint(joint))[:, None]
    return array


@given(
    up=st.sampled_from(list(STORED_AS)),
    units=st.sampled_from(list(PER_METRE)),
    heading=st.floats(0, 360),
    place=st.tuples(st.floats(-500, 500), st.floats(-500, 500), st.floats(-50, 50)),
    declared=st.booleans(),
)
def test_one_walk_in_any_frame_is_the_same_walk(up, units, heading, place, declared, points, save):
    world = turned(points, "z", heading) + place
    cells = {"skeleton": "smpl22", "units": units, "up": up} if declared else {}
    found = read_motion(save(STORED_AS[up](world) * PER_METRE[units]), fps=50, **cells)
    np.testing.assert_allclose(found.positions, SKELETONS["smpl22"].select(world), atol=1e-9)
    np.testing.assert_allclose(found.from_file @ STORED_AS[up](np.array(place)) * PER_METRE[units], place, atol=1e-9)


@pytest.mark.parametrize("fps", [20, 29.97, 120])
def test_start_and_end_are_seconds_at_any_rate(fps, points, walk, save):
    resampled = CubicSpline(np.arange(len(points)) / 50, points)(np.arange(0, 3.9, 1 / fps))
    found = read_motion(save(resampled), fps=fps, start=1, end=3)
    assert (found.fps, len(found)) == (fps, round(2 * fps))
    np.testing.assert_allclose(found.positions[0], walk.positions[50], atol=0.002)


@pytest.mark.parametrize("name", SKELETONS)
@pytest.mark.parametrize("declared", [True, False])
def test_every_skeleton_is_read(name, declared, walk, save):
    found = read_motion(save(in_layout(walk, name)), name if declared else None, fps=50)
    for joint in LIMB_JOINTS:
        np.testing.assert_allclose(found.joint(joint), walk.joint(joint))


@pytest.mark.parametrize(
    ("stored", "declared"),
    [("coco17", "h36m17"), ("h36m17", "coco17"), ("mpii16", "physcap16"), ("physcap16", "mpii16")],
)
def test_another_skeleton_of_the_same_size_is_refused(stored, declared, walk, save):
    with pytest.raises(InputError, match="not in the order of this skeleton"):
        read_motion(save(in_layout(walk, stored)), declared, fps=50)


@pytest.mark.parametrize(
    ("change", "cells", "message"),
    [
        (lambda p: p * 1000, {"units": "m"}, r"the body is 1,\d\d\d m tall. Set units to mm"),
        (lambda p: p, {"units": "cm"}, "Set units to m"),
        (lambda p: p / 0.0254, {}, "metres per unit, or to in if they are inches"),
        (STORED_AS["y"], {"up": "z"}, "Set up to y"),
        (STORED_AS["-y"], {"up": "y"}, "Set up to -y"),
        (lambda p: p, {"up": "y"}, "Set up to z"),
        (lambda p: p, {"skeleton": "h36m17"}, "has 22 joints, but h36m17 has 17. Set skeleton to smpl22"),
        (lambda p: p, {"skeleton": "smpl23"}, "Did you mean 'smpl2"),
        (lambda p: p * (1, -1, 1), {}, "left and right are swapped"),
        (lambda p: p, {"fps": None}, "Set fps"),
        (lambda p: p, {"fps": 0.02}, "frames per second"),
        (lambda p: step_and_swing(steps=8), {"fps": 500}, "steps a second, which nobody can"),
        (lambda p: p, {"start": 5}, "lasts 4.00 s"),
        (np.zeros_like, {}, "missing"),
    ],
)
def test_a_wrong_declaration_is_refused_with_its_cure(change, cells, message, points, save):
    with pytest.raises(InputError, match=message):
        read_motion(save(change(points)), **{"fps": 50} | cells)


@pytest.mark.parametrize("pairs", [8, 4], ids=["everywhere", "legs only"])
def test_left_and_right_swapped_are_refused(pairs, points, save):
    swapped = points.copy()
    swapped[:, LEFT[:pairs] + RIGHT[:pairs]] = points[:, RIGHT[:pairs] + LEFT[:pairs]]
    with pytest.raises(InputError, match="left and right are swapped"):
        read_motion(save(swapped), fps=50)


def test_a_declared_rate_must_agree_with_the_file(points, save):
    with pytest.raises(InputError, match="runs at 50 frames per second, but fps is 25"):
        read_motion(save({"positions": points, "fps": 50}), fps=25)


@pytest.mark.parametrize("lost", [np.nan, np.inf, 0])
def test_a_gap_of_three_frames_is_filled_and_recorded(lost, points, walk, save):
    holed = points.copy()
    holed[60:63, 20] = lost
    with pytest.warns(RallyflowWarning, match="left_wrist in frames 60 to 62"):
        found = read_motion(save(holed), fps=50)
    np.testing.assert_allclose(found.positions, walk.positions, atol=0.005)


@pytest.mark.parametrize(("frames", "named"), [(slice(60, 110), "60 to 109"), (slice(None), "0 to 199")])
def test_a_long_gap_is_named_with_its_joint_and_frames(frames, named, points, save):
    holed = points.copy()
    holed[frames, 5] = np.nan
    with pytest.raises(InputError, match=f"right_knee in frames {named}"):
        read_motion(save(holed), fps=50)


def test_a_gap_outside_start_and_end_does_no_harm(points, save):
    holed = points.copy()
    holed[:50] = np.nan
    assert len(read_motion(save(holed), fps=50, start=1)) == 150


def test_an_optional_joint_that_is_lost_is_left_out_on_both_sides(points, save):
    holed = points.copy()
    holed[:, 10] = np.nan
    with pytest.warns(RallyflowWarning, match="Left out.*left_toe"):
        assert "right_toe" not in read_motion(save(holed), fps=50).joints


def test_a_joint_map_picks_and_averages_points(points, walk, save):
    lines = [f"{name}: {21 - SKELETONS['smpl22'].joints[name][0]}" for name in LIMB_JOINTS]
    found = read_motion(save(points[:, ::-1]), save("\n".join([*lines, "Head: [6, 9]"]), "map.yaml"), fps=50)
    np.testing.assert_allclose(found.joint("left_wrist"), walk.joint("left_wrist"))
    np.testing.assert_allclose(found.joint("head"), points[:, [12, 15]].mean(axis=1))


@pytest.mark.parametrize("layout", ["smpl22", "h36m17"])
def test_a_joint_map_overrides_only_the_joints_that_it_gives(layout, walk, save):
    path = save(in_layout(walk, layout))
    plain, found = (read_motion(path, skeleton, fps=50) for skeleton in (layout, save("spine: 0", "map.yaml")))
    changed = [name for name in plain.joints if not np.array_equal(plain.joint(name), found.joint(name))]
    assert changed == ["spine"]


def test_a_joint_map_may_name_the_layout_for_the_rest(walk, save):
    path = save(in_layout(walk, "h36m17"))
    with pytest.raises(InputError, match="skeleton: h36m17 or coco17"):
        read_motion(path, save("left_knee: 0", "map.yaml"), fps=50)
    found = read_motion(path, save("skeleton: h36m17\nhead: 9", "map.yaml"), fps=50)
    np.testing.assert_allclose(found.joint("head"), np.load(path)[:, 9])


@pytest.mark.parametrize("up", ["z", "y"])
def test_a_person_who_lies_down_is_not_stood_up(up, points, save):
    falling = np.stack([turned(points[0], "y", -min(3 * frame, 90)) for frame in range(200)])
    world = falling - falling[..., 2].min(axis=1)[:, None, None] * (0, 0, 1) + (3, 2, 0.05)
    with warnings.catch_warnings(action="ignore"):
        found = read_motion(save(STORED_AS[up](world)), fps=50)
    np.testing.assert_allclose(found.positions, SKELETONS["smpl22"].select(world), atol=1e-9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left_nee: 4", "Did you mean 'left_knee'"),
        ("left_knee: 22", "index from 0 to 21"),
        ("skeleton: smpl23", "Did you mean 'smpl2"),
        ("- 4", "not a joint map"),
        ("left_knee: [4", "not valid YAML"),
    ],
)
def test_a_bad_joint_map_is_refused(text, message, points, save):
    with pytest.raises(InputError, match=message):
        read_motion(save(points), save(text, "map.yaml"), fps=50)


def test_a_camera_frame_is_levelled_unless_up_is_declared(points, save):
    path = save(STORED_AS["-y"](turned(points + np.array([0, 4, -2]), "x", 15)))
    with pytest.warns(RallyflowWarning, match=r"tilted by 1[456] degrees.*was levelled"):
        assert np.abs(np.diff(read_motion(path, fps=50).positions[0, [5, 11], 2])) < 0.01
    with pytest.warns(RallyflowWarning, match="used as declared"):
        read_motion(path, fps=50, up="-y")


def test_a_lean_is_never_taken_for_a_tilted_frame(save):
    twin = step_and_swing(plausible=False)
    np.testing.assert_allclose(read_motion(save(twin), fps=50).positions, SKELETONS["smpl22"].select(twin))


def test_poses_with_no_global_position_are_named(points, save):
    with pytest.warns(RallyflowWarning, match="no global position"):
        read_motion(save(points - points[:, :1]), fps=50, up="z")


def test_a_file_reveals_its_row(walk, save):
    path = save({"positions": STORED_AS["y"](in_layout(walk, "coco17")) * 100, "fps": 50})
    assert describe_motion(path) == {"skeleton": "coco17", "fps": 50, "units": "cm", "up": "y"}


def test_what_a_file_leaves_in_doubt_is_not_guessed(points, save):
    assert describe_motion(save(points / 0.0254)) == {"skeleton": "smpl22", "fps": None, "units": None, "up": "z"}
    assert set(describe_motion(save(points[:, :19])).values()) == {None}


def test_a_walk_up_a_tilted_frame_is_levelled(save):
    with pytest.warns(RallyflowWarning, match="was levelled"):
        found = read_motion(save(turned(step_and_swing(steps=8), "y", 12)), fps=50)
    assert found.joint("left_ankle")[-1, 2] == pytest.approx(found.joint("left_ankle")[0, 2], abs=0.01)


def test_a_walk_that_floats_is_not_levelled(save):
    array = step_and_swing(steps=6)
    array[50:150, :, 2] += 0.3 * np.sin(np.linspace(0, np.pi, 100))[:, None]
    np.testing.assert_allclose(read_motion(save(array), fps=50).positions, SKELETONS["smpl22"].select(array))
