import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.motion.joint_names import match_names
from rallyflow.motion.reading import read_motion, read_points
from rallyflow.motion.skeletons import LIMB_JOINTS


def text_of(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def wide_rows(walk):
    header = ["time", *(f"{joint}_{axis}" for joint in walk.joints for axis in "xyz")]
    return [header, *([frame / walk.fps, *pose.round(5).ravel()] for frame, pose in enumerate(walk.positions))]


def long_rows(walk):
    rows = [
        [frame, joint, *point.round(5)]
        for frame, pose in enumerate(walk.positions)
        for joint, point in zip(walk.joints, pose, strict=True)
    ]
    return [["frame", "joint", "x", "y", "z"], *rows]


def trc_rows(walk):
    """As OpenCap writes it: millimetres, Y up, no head."""
    names = [f"{name[0].upper()}{name.partition('_')[2].title()}" for name in LIMB_JOINTS]
    y_up = np.stack([walk.joint(name) for name in LIMB_JOINTS], axis=1)[..., [0, 2, 1]] * (1000, 1000, -1000)
    keys = "DataRate CameraRate NumFrames NumMarkers Units OrigDataRate OrigDataStartFrame OrigNumFrames"
    return [
        ["PathFileType", 4, "(X/Y/Z)", "walk.trc"],
        keys.split(),
        [walk.fps, walk.fps, len(walk), len(names), "mm", walk.fps, 1, len(walk)],
        ["Frame#", "Time", *(cell for name in names for cell in (name, "", ""))],
        ["", "", *(f"{axis}{index + 1}" for index in range(len(names)) for axis in "XYZ")],
        [],
        *([frame + 1, frame / walk.fps, *pose.round(2).ravel()] for frame, pose in enumerate(y_up)),
    ]


def bvh_text(order, angles):
    channels = " ".join(f"{axis}rotation" for axis in order)
    return (
        f"HIERARCHY\nROOT Hips\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {channels}\n"
        f"JOINT Bip01 L Thigh {{\nOFFSET 1 2 3\nCHANNELS 3 {channels}\nEnd Site\n{{\nOFFSET 0 -4 0\n}}\n}}\n}}\n"
        f"MOTION\nFrames: 2\nFrame Time: 0.008333\n{text_of([[5, 6, 7, *angles]] * 2, ' ')}"
    )


def assert_same_limbs(found, walk):
    assert found.fps == pytest.approx(walk.fps)
    for name in LIMB_JOINTS:
        np.testing.assert_allclose(found.joint(name), walk.joint(name), atol=1e-3)


@pytest.mark.parametrize(
    "form",
    [
        lambda points: points.reshape(len(points), -1),
        lambda points: points[None],
        lambda points: np.insert(points, 3, 0.9, axis=2),
        lambda points: {"joints3d": points, "scores": np.ones(len(points))},
    ],
    ids=["flattened", "batch of one", "with confidence", "among other arrays"],
)
def test_arrays_as_models_save_them(form, points, walk, save):
    assert_same_limbs(read_motion(save(form(points)), fps=50), walk)


def test_an_npz_can_name_its_joints_and_its_rate(walk, save):
    assert_same_limbs(
        read_motion(save({"positions": walk.positions[:, ::-1], "names": walk.joints[::-1], "fps": 50})), walk
    )


def test_our_own_file_comes_back_whole(walk, tmp_path):
    walk.save(tmp_path / "walk.npz")
    found = read_motion(tmp_path / "walk.npz")
    assert found.joints == walk.joints
    np.testing.assert_allclose(found.positions, walk.positions)


def test_a_pickle_is_refused_with_the_line_that_converts_it(points, save):
    with pytest.raises(InputError, match=r"pickled.*numpy\.save"):
        read_motion(save(points.astype(object)), fps=50)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (np.ones((50, 17, 2)), "a.npy", r"shape \(50, 17, 2\)"),
        (np.ones((2, 50, 17, 3)), "a.npy", "one person"),
        ({"poses": np.ones((50, 156)), "betas": np.ones(16)}, "a.npz", "SMPL parameters"),
        ({"a": np.ones((9, 17, 3)), "b": np.ones((9, 17, 3))}, "a.npz", "not clear which array"),
        ("", "a.csv", "no header row"),
        ("hip_x,hip_y,hip_z\n", "a.csv", "no frames"),
        ("<html>", "a.bvh", "no BVH file"),
        ("<html>", "a.trc", "cannot be read as a TRC"),
        ("", "a.c3d", r"\.bvh, \.trc"),
    ],
)
def test_a_file_that_holds_no_motion_is_refused_with_its_cause(content, name, message, save):
    with pytest.raises(InputError, match=message):
        read_motion(save(content, name), fps=50)


@pytest.mark.parametrize("rows", [wide_rows, long_rows])
@pytest.mark.parametrize(
    "form",
    [
        text_of,
        lambda rows: text_of(rows, "\t").upper(),
        lambda rows: "\ufeffTrial 3\r\n\r\n" + text_of(rows, ";").replace(".", ",").replace("\n", "\r\n"),
        lambda rows: text_of([rows[0], *rows[:0:-1]]),
    ],
    ids=["clean", "tabs", "spreadsheet", "reversed"],
)
def test_tables(rows, form, walk, save):
    assert_same_limbs(read_motion(save(form(rows(walk)), "walk.csv"), fps=50), walk)


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (" ", "."), (";", ","), ("\t", ",")])
def test_a_table_with_no_header(separator, decimal, points, walk, save):
    text = text_of(points.reshape(len(points), -1), separator).replace(".", decimal)
    assert_same_limbs(read_motion(save(text, "walk.csv"), fps=50), walk)


def test_a_table_with_no_header_may_be_quoted_and_names_its_bad_cell(points, walk, save):
    rows = [[*(f'"{value}"' for value in pose.ravel()), ""] for pose in points]
    assert_same_limbs(read_motion(save(text_of(rows), "walk.csv"), fps=50), walk)
    rows[2][4] = "n/a"
    with pytest.raises(InputError, match="row 3: column 5 is 'n/a'"):
        read_motion(save(text_of(rows), "walk.csv"), fps=50)


def test_a_row_left_out_of_a_table_is_a_gap_not_a_jump_in_time(walk, save):
    rows = wide_rows(walk)
    del rows[11]
    with pytest.warns(RallyflowWarning, match="frames 10 to 10"):
        assert_same_limbs(read_motion(save(text_of(rows), "walk.csv")), walk)


def test_a_cell_that_is_no_number_is_named(walk, save):
    rows = wide_rows(walk)
    rows[4][1] = "#REF!"
    with pytest.raises(InputError, match="row 5: pelvis_x is '#REF!'"):
        read_motion(save(text_of(rows), "walk.csv"))


def test_two_people_in_one_table_are_refused(walk, save):
    rows = long_rows(walk)
    with pytest.raises(InputError, match="stands twice"):
        read_motion(save(text_of(rows + rows[1:]), "walk.csv"), fps=50)


def test_a_trc_file_gives_its_rate_and_unit_and_gets_a_head(walk, save):
    found = read_motion(save(text_of(trc_rows(walk), "\t"), "walk.trc"))
    assert_same_limbs(found, walk)
    np.testing.assert_allclose(found.joint("head"), walk.joint("head"), atol=0.08)


def test_empty_trc_cells_do_not_shift_the_other_markers(walk, save):
    rows = trc_rows(walk)
    rows[8][5:8] = [""] * 3
    with pytest.warns(RallyflowWarning, match="left_knee in frames 2 to 2"):
        assert_same_limbs(read_motion(save(text_of(rows, "\t"), "walk.trc")), walk)


def test_a_trc_file_that_was_cut_short_says_so(walk, save):
    with pytest.warns(RallyflowWarning, match="states 200 frames but holds 150"):
        read_motion(save(text_of(trc_rows(walk)[:-50], "\t"), "walk.trc"))


@given(order=st.permutations("XYZ").map("".join), angles=st.lists(st.floats(-180, 180), min_size=6, max_size=6))
def test_bvh_kinematics_agree_with_scipy(order, angles, save):
    recording = read_points(save(bvh_text(order, angles), "leg.bvh"))
    root, thigh = (Rotation.from_euler(order, part, degrees=True) for part in (angles[:3], angles[3:]))
    hip = root.apply([1, 2, 3]) + np.array([5, 6, 7])
    assert (recording.names, recording.fps) == (("Hips", "Bip01_L_Thigh", "Bip01_L_Thigh_end"), 120)
    np.testing.assert_allclose(recording.points[0], [[5, 6, 7], hip, hip + (root * thigh).apply([0, -4, 0])], atol=1e-5)


@given(share=st.floats(0, 0.99))
def test_a_truncated_bvh_file_is_refused_wherever_it_ends(share, save):
    text = bvh_text("ZXY", [0] * 6)
    with pytest.raises(InputError, match="Export it again"):
        read_points(save(text[: int(share * len(text))], "leg.bvh"))


@pytest.mark.parametrize(
    "names",
    [
        "mixamorig:LeftUpLeg mixamorig:LeftLeg mixamorig:LeftFoot LeftArm LeftForeArm LeftHand LeftShoulder",
        "thigh_l calf_l foot_l upperarm_l lowerarm_l hand_l clavicle_l",
        "Bip01_L_Thigh Bip01_L_Calf Bip01_L_Foot Bip01_L_UpperArm Bip01_L_Forearm Bip01_L_Hand",
        "HIP_LEFT KNEE_LEFT ANKLE_LEFT SHOULDER_LEFT ELBOW_LEFT WRIST_LEFT FOOT_LEFT HAND_LEFT",
    ],
    ids=["Mixamo", "Unreal", "3ds Max", "Kinect"],
)
def test_joints_are_known_by_the_names_that_rigs_give_them(names):
    joints = match_names(names.split())
    assert [joints[name] for name in LIMB_JOINTS[:6]] == [(index,) for index in range(6)]


def test_a_bvh_channel_that_is_not_understood_is_refused(save):
    with pytest.raises(InputError, match="unknown channel 'Wrotation'"):
        read_points(save(bvh_text("ZXW", [0] * 6), "leg.bvh"))


def test_a_toe_on_one_foot_only_is_not_used(walk, save):
    assert "left_toe" not in read_motion(save(text_of(row[:-3] for row in wide_rows(walk)), "walk.csv")).joints
