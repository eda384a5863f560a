import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from scipy.spatial.transform import Rotation

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.motion.formats.recording import frames_between
from rallyflow.motion.reading import read_motion, read_points
from rallyflow.motion.row_cells import describe_motion
from rallyflow.skeletons.identify import match_names
from rallyflow.skeletons.joints import LIMB_JOINTS
from rallyflow.skeletons.layouts import SKELETONS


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
        lambda points: {"joints3d": points, "FPS": "50"},
    ],
    ids=["flattened", "batch of one", "with confidence", "beside its rate"],
)
def test_arrays_as_models_save_them(form, points, walk, save):
    assert_same_limbs(read_motion(save(form(points)), fps=50), walk)


def test_an_npz_can_name_its_joints_and_its_rate(walk, save):
    assert_same_limbs(
        read_motion(save({"positions": walk.positions[:, ::-1], "names": walk.joints[::-1], "fps": 50})), walk
    )


def test_our_own_file_comes_back_whole(walk, tmp_path):
    replace(walk, assumed=("planted feet",)).save(tmp_path / "walk.npz")
    found = read_motion(tmp_path / "walk.npz")
    assert (found.joints, found.assumed) == (walk.joints, ("planted feet",))
    np.testing.assert_allclose(found.positions, walk.positions)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (np.ones((50, 17, 2)), "a.npy", r"shape \(50, 17, 2\)"),
        (np.ones((2, 50, 17, 3)), "a.npy", "holds 2 motions. Set sample to one of 0 to 1"),
        (np.ones((50, 2, 17, 3)), "a.npy", "one person"),
        (np.ones((50, 24, 3, 3)), "a.npy", "one person"),
        (
            {"poses": np.ones((50, 156)), "betas": np.ones(16)},
            "a.npz",
            r"SMPL\+H parameters.*mano\.is\.tue\.mpg\.de.*smpl\.model",
        ),
        ({"a": np.ones((9, 17, 3)), "b": np.ones((9, 17, 3))}, "a.npz", "not clear which array"),
        ("", "a.csv", "no header row"),
        ("hip_x,hip_y,hip_z\n", "a.csv", "no frames"),
        ("<html>", "a.bvh", "no BVH file"),
        ("<html>", "a.trc", "cannot be read as a TRC"),
        ("", "a.c3d", "as a C3D file does"),
        ("", "a.fbx", r"\.bvh, \.trc"),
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
    rows[2][4] = "#REF!"
    with pytest.raises(InputError, match="row 3: column 5 is '#REF!'"):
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


def test_a_motion_keeps_the_clock_of_its_file(walk, save, tmp_path):
    rows = trc_rows(walk)
    for row in rows[-len(walk) :]:
        row[1] = float(row[1]) + 0.23
    read_motion(save(text_of(rows, "\t"), "walk.trc"), start=1).save(tmp_path / "input.npz")
    assert read_motion(tmp_path / "input.npz", start=0.5).start_s == pytest.approx(1.73)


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
        "AnnaLeftUpLeg AnnaLeftLeg AnnaLeftFoot AnnaLeftArm AnnaLeftForeArm AnnaLeftHand AnnaLeftShoulder",
        "CC_Base_L_Thigh CC_Base_L_Calf CC_Base_L_Foot CC_Base_L_Upperarm CC_Base_L_Forearm CC_Base_L_Hand",
        "DEF-thigh.L DEF-shin.L DEF-foot.L DEF-upper_arm.L DEF-forearm.L DEF-hand.L DEF-shoulder.L",
    ],
    ids=["Mixamo", "Unreal", "3ds Max", "Kinect", "a person's name", "Character Creator", "Rigify"],
)
def test_joints_are_known_by_the_names_that_rigs_give_them(names):
    joints = match_names(names.split())
    assert [joints[name] for name in LIMB_JOINTS[:6]] == [(index,) for index in range(6)]


def test_a_bvh_channel_that_is_not_understood_is_refused(save):
    with pytest.raises(InputError, match="unknown channel 'Wrotation'"):
        read_points(save(bvh_text("ZXW", [0] * 6), "leg.bvh"))


def test_a_toe_on_one_foot_only_is_not_used(walk, save):
    assert "left_toe" not in read_motion(save(text_of(row[:-3] for row in wide_rows(walk)), "walk.csv")).joints


def test_a_bvh_file_with_a_row_more_than_it_states_is_read_whole_with_a_warning(save):
    with pytest.warns(RallyflowWarning, match=r"^leg\.bvh states 1 frames but holds 2"):
        assert len(read_points(save(bvh_text("ZXY", [0] * 6).replace("Frames: 2", "Frames: 1"), "leg.bvh")).points) == 2


@pytest.mark.parametrize(("old", "new"), [(" ", "\t"), (": ", ":"), ("Frame Time", "Frame time")])
def test_a_bvh_header_may_be_spaced_and_cased_otherwise(old, new, save):
    text = bvh_text("ZXY", [10] * 6)
    plain, other = (read_points(save(each, "leg.bvh")) for each in (text, text.replace(old, new)))
    assert other.fps == 120
    np.testing.assert_array_equal(other.points, plain.points)


JOINT = "JOINT a\n{\nOFFSET 0 1 0\nCHANNELS 0\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("End Site", JOINT * 5000 + "}\n" * 5000 + "End Site", "nested 5,002 deep"),
        ("Frames: 2", "Frames: 1e400", "hierarchy cannot be read"),
        ("Frames: 2", "Frames: " + "9" * 400, "states 9+ frames"),
        ("0.008333", "1e-7", r"1e\+07 frames per second"),
        ("0.008333", "1e-320", "inf frames per second"),
        ("0.008333", "1e400", "0 frames per second"),
        ("OFFSET 1 2 3", "OFFSET 1 2 1e400", "OFFSET of the joint Bip01_L_Thigh"),
        ("5 6 7", "5 6 1e300", "too large"),
        ("5 6 7", "5 6 7 0 0 0 0 0 0 0 0 0", "states 2 frames of 9 values"),
        ("HIERARCHY", "Frame Time: 0.1", "hierarchy cannot be read"),
    ],
    ids=lambda text: text[:20],
)
def test_an_absurd_bvh_file_is_refused(old, new, message, save):
    with pytest.raises(InputError, match=message):
        read_points(save(bvh_text("ZXY", [0] * 6).replace(old, new), "leg.bvh"))


def test_a_missing_bvh_angle_loses_only_the_joints_that_it_moves(save):
    points = read_points(save(bvh_text("ZXY", [0, 0, 0, "nan", 0, 0]), "leg.bvh")).points
    assert np.isnan(points[0]).any(axis=1).tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("rows", "column", "value", "message"),
    [
        (wide_rows, 0, "1e400", "row 10: time is '1e400'"),
        (wide_rows, 0, "1e300", r"the time leaps from 3\.98 to 1e\+300 s"),
        (wide_rows, 3, "1e300", r"frame 8 has the value 1e\+300"),
        (long_rows, 0, "1e400", "row 10: frame is '1e400'"),
        (long_rows, 0, "1e300", "has only 201 of frames 0 to 1"),
        (trc_rows, 0, "1e400", "row 10: has no frame's number"),
        (trc_rows, 0, "9" * 30, "has only 200 of frames 1"),
        (trc_rows, 3, "1\t2", "frame 4 has more values than its 12 markers"),
    ],
    ids=lambda item: str(getattr(item, "__name__", item))[:12],
)
def test_an_absurd_cell_is_refused(rows, column, value, message, walk, save):
    table = rows(walk)
    table[9][column] = value
    with pytest.raises(InputError, match=message):
        read_motion(save(text_of(table, "\t"), "walk.trc" if rows is trc_rows else "walk.csv"), fps=50)


def test_ten_million_frames_a_second_are_refused_wherever_they_are_stated(points, walk, save):
    fast = replace(walk, fps=1e7)
    stated = [
        save({"positions": points, "fps": 1e7}),
        save(text_of(wide_rows(fast)), "walk.csv"),
        save(text_of(trc_rows(fast), "\t"), "walk.trc"),
    ]
    for read in (*(partial(describe_motion, path) for path in stated), partial(read_motion, save(points), fps=1e7)):
        with pytest.raises(InputError, match=r"1e\+07 frames per second is outside 5 to 2000"):
            read()


def test_a_day_of_motion_is_refused_but_an_hour_of_it_is_not():
    frames = 24 * 3600 * 5
    assert frames_between(Path("day.npy"), frames, 5, 3600, 7200) == range(18_000, 36_000)
    with pytest.raises(InputError, match=r"lasts 24\.0 hours, and the limit is 12"):
        frames_between(Path("day.npy"), frames, 5, None, 1e308)


@pytest.mark.parametrize("heading", ["time_ms", "Time (ms)", "timestamp [msec]", "milliseconds"])
def test_times_in_milliseconds(heading, walk, save):
    header, *rows = wide_rows(walk)
    text = text_of([[heading, *header[1:]], *([1000 * row[0], *row[1:]] for row in rows)])
    assert_same_limbs(read_motion(save(text, "walk.csv")), walk)


def test_a_row_of_units_thousands_marks_and_a_missing_value_as_r_writes_it(walk, save):
    header, *rows = wide_rows(walk)
    cells = [[f"{1000 * value:,.2f}" for value in row] for row in rows]
    cells[9][1:4] = ["NA"] * 3
    units = ["ms", *["mm"] * (len(header) - 1)]
    recording = read_points(save(text_of([header, units, *cells], "\t"), "walk.tsv"))
    expected = 1000 * walk.positions
    expected[9, 0] = np.nan
    assert recording.fps == walk.fps
    np.testing.assert_allclose(recording.points, expected, atol=0.01)


def test_a_table_as_excel_saves_it(walk, tmp_path):
    (tmp_path / "walk.txt").write_text(text_of(wide_rows(walk), "\t"), encoding="utf-16")
    workbook = Workbook()
    for row in wide_rows(walk):
        workbook.active.append(row)
    workbook.save(tmp_path / "walk.xlsx")
    for name in ("walk.txt", "walk.xlsx"):
        assert_same_limbs(read_motion(tmp_path / name), walk)


def with_columns(rows, *names):
    return text_of([[*rows[0], *names], *([*row, *[1] * len(names)] for row in rows[1:])])


@pytest.mark.parametrize("rows", [wide_rows, long_rows])
def test_confidences_and_notes_are_free_and_other_columns_are_reported(rows, walk, save):
    text = with_columns(rows(walk), "left_hip_score", "visibility", "notes", "person", "racket_x")
    with pytest.warns(RallyflowWarning, match=r"^walk\.csv: the columns 'person', 'racket_x' are not used"):
        assert_same_limbs(read_motion(save(text, "walk.csv"), fps=50), walk)


def test_a_mistyped_clock_or_a_coordinate_that_stands_twice_is_refused(walk, save):
    with pytest.raises(InputError, match=r"'tiem' is not known\. Did you mean 'time'"):
        read_motion(save(text_of(wide_rows(walk)).replace("time", "tiem"), "walk.csv"), fps=50)
    with pytest.raises(InputError, match=r"'head_x' and 'head\.x' are the same coordinate"):
        read_motion(save(with_columns(wide_rows(walk), "head.x"), "walk.csv"))


def test_an_unused_array_is_reported(points, walk, save):
    with pytest.warns(RallyflowWarning, match=r"^walk\.npz: the array 'scores' is not used"):
        assert_same_limbs(read_motion(save({"joints3d": points, "scores": np.ones(len(points))}), fps=50), walk)


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ({"fsp": 50}, "Did you mean 'fps'"),
        ({"fps": [50, 25]}, "'fps' is not one number"),
        ({"fps": "fast"}, "'fps' is not one number"),
        ({"fps": np.inf}, "inf frames per second"),
        ({"fps": 50, "mocap_framerate": 120}, "two rates"),
    ],
)
def test_a_rate_that_would_be_passed_over_is_refused(others, message, points, save):
    with pytest.raises(InputError, match=message):
        read_motion(save({"positions": points} | others), fps=50)


def test_a_trc_file_whose_times_contradict_its_rate_says_so(walk, save):
    rows = trc_rows(walk)
    rows[2][0] = 60
    with pytest.warns(RallyflowWarning, match=r"Time column spans 3\.98 s, but its frames last 3\.32 s"):
        read_motion(save(text_of(rows, "\t"), "walk.trc"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("left_hip: 2", "lines 1 and 13: the key 'left_hip' stands twice"),
        ("Left Hip: 2", "left_hip stands twice"),
        ("head: " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("head: [[1, 2]]", "head: is nested"),
        ("head: " + "9" * 5000, "Give an index from 0 to 21"),
    ],
    ids=lambda text: text[:12],
)
def test_a_joint_map_that_would_be_misread_is_refused(line, message, points, save):
    joints = SKELETONS["smpl22"].joints
    text = "".join(f"{name}: {joints[name][0]:03}\n" for name in LIMB_JOINTS)
    np.testing.assert_allclose(read_motion(save(points), save(text, "map.yaml"), 50).joint("left_elbow"), points[:, 18])
    with pytest.raises(InputError, match=message):
        read_motion(save(points), save(text + line, "map.yaml"), 50)


@pytest.mark.parametrize(
    ("frame_time", "declared", "fps"),
    [
        ("0.008", 120, 120),
        ("0.008", 125, 125),
        ("0.008", None, 120),
        (".03333", None, 30),
        ("0.016", 60, 60),
        ("0.033367", 30, 1 / 0.033367),
        ("0.008000", None, 125),
        ("0.04", None, 25),
    ],
)
def test_a_bvh_rate_is_what_its_rounding_allows(frame_time, declared, fps, save):
    recording = read_points(save(bvh_text("ZXY", [0] * 6).replace("0.008333", frame_time), "leg.bvh"))
    assert recording.rate(declared) == pytest.approx(fps)
    with pytest.raises(InputError, match="but fps is"):
        recording.rate(1.25 * fps)


def test_unnamed_markers_after_the_named_ones_are_passed_over(walk, save):
    rows = trc_rows(walk)
    rows[2][3] = 20
    for row in rows[9:40]:
        row += ["", "", "", 1, 2, 3]
    assert_same_limbs(read_motion(save(text_of(rows, "\t"), "walk.trc")), walk)


@pytest.mark.parametrize("depths", [0, np.arange(22) / 100], ids=["one plane", "a plane for each joint"])
def test_a_side_view_is_told_that_it_is_flat(depths, points, save):
    flat = points.copy()
    flat[..., 1] = depths
    flat[100:, [4, 5], 2] += 0.03
    with pytest.raises(InputError, match="is flat, with no depth: its Y"):
        read_motion(save(flat), fps=50)


@pytest.mark.parametrize("size", [45, 52, 55, 127])
def test_the_body_is_the_first_of_a_longer_layout(size, points, walk, save):
    longer = np.pad(points, [(0, 0), (0, size - 22), (0, 0)], constant_values=np.nan)
    assert_same_limbs(read_motion(save(longer), fps=50), walk)


def in_triples(values, *first):
    return [*first, *(value for value in values for _ in range(3))]


def export_rows(program, walk):
    """The walk from 2 s on the capture's clock, with what else each program writes beside its markers."""
    names, count = [f"Ann:{name}" for name in walk.joints], len(walk.joints)
    frames = list(enumerate((1000 * walk.positions).round(2).reshape(len(walk), -1).tolist(), 100))
    if program == "Nexus":
        devices = [["Devices"], [1000], ["", "", "Plate"], ["Frame", "Sub Frame", "Fx"], ["", "", "N"], [1, 0, 5], []]
        header = [["Trajectories"], [50], ["", "", *(cell for name in names for cell in (name, "", ""))]]
        header += [["Frame", "Sub Frame", *"XYZ" * count], ["", "", *["mm"] * 3 * count]]
        return [*devices, *header, *([frame + 1, 0, *pose] for frame, pose in frames), [], ["Segments"], [50]]
    if program == "Motive":
        settings = [
            "Format Version",
            1.25,
            "Capture Frame Rate",
            100,
            "Export Frame Rate",
            50,
            "Length Units",
            "Millimeters",
        ]
        header = [settings, [], in_triples(["Bone"] * count, "", "Type", *["Rigid Body"] * 4)]
        header += [in_triples(names, "", "Name", *["Racket"] * 4), in_triples(range(count), "", "ID", *[9] * 4)]
        header += [
            in_triples(["Position"] * count, "", "", *["Rotation"] * 4),
            ["Frame", "Time (Seconds)", *"XYZW", *"XYZ" * count],
        ]
        return [*header, *([frame, frame / 50, 0, 0, 0, 1, *pose] for frame, pose in frames)]
    if program == "Qualisys":
        header = [["NO_OF_FRAMES", len(walk)], ["NO_OF_MARKERS", count], ["FREQUENCY", 50], ["MARKER_NAMES", *names]]
        return [*header, *([frame + 1, frame / 50, *pose] for frame, pose in frames)]
    header = ["Time", *(f"{name}[{axis}]" for name in names for axis in range(4))]
    return [
        header,
        *([frame / 50, *np.c_[np.reshape(pose, (-1, 3)), np.ones(count)].ravel()] for frame, pose in frames),
    ]


@pytest.mark.parametrize("program", ["Nexus", "Motive", "Qualisys", "Kinetics Toolkit"])
@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), ("\t", "."), (";", ",")])
def test_tables_as_capture_programs_export_them(program, separator, decimal, walk, save):
    found = read_motion(save(text_of(export_rows(program, walk), separator).replace(".", decimal), "walk.csv"))
    assert_same_limbs(found, walk)
    assert found.start_s == pytest.approx(2)


@pytest.mark.parametrize("program", ["Nexus", "Motive", "Qualisys"])
def test_an_export_that_lacks_a_line_is_read_or_refused_in_words(program, walk, save):
    rows, refusals = export_rows(program, walk)[:30], 0
    for line in range(14):
        for kept in (rows[:line] + rows[line + 1 :], rows[: line + 1]):
            try:
                with warnings.catch_warnings(action="ignore"):
                    assert read_points(save(text_of(kept), "walk.csv")).points.shape[2] == 3
            except InputError:
                refusals += 1
    assert refusals >= 4
