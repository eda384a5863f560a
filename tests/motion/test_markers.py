"""Marker sets, on a jointed figure whose centres are known."""

import io
import warnings

import c3d
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.geometry.vectors import length
from rallyflow.motion.reading import read_motion
from rallyflow.motion.row_cells import describe_motion
from rallyflow.motion.segments import Segment, centre_of_rotation
from rallyflow.skeletons.joints import LIMB_JOINTS

FPS, FRAMES = 50, 150
PLUG_IN_GAIT = "ASI PSI KNE ANK HEE TOE SHO ELB WRA WRB FIN"
SETS = {
    "Plug-in Gait": {name: "{}" + name for name in PLUG_IN_GAIT.split()},
    "prefixed": {name: "Left Anna 2:{}" + name for name in PLUG_IN_GAIT.split()},
    "CAST": {"ASI": "{}_IAS", "PSI": "{}_IPS", "KNE": "{}_FLE", "MKN": "{}_FME", "ANK": "{}_FAL", "MAN": "{}_TAM"}
    | {"HEE": "{}_FCC", "TOE": "{}_FM2", "SHO": "{}_SAE", "ELB": "{}_HLE", "WRA": "{}_RSP", "WRB": "{}_USP"},
    "OpenCap": {"ASI": "{}.ASIS_study", "PSI": "{}.PSIS_study", "KNE": "{}_knee_study", "MKN": "{}_mknee_study"}
    | {"ANK": "{}_ankle_study", "HEE": "{}_calc_study", "TOE": "{}_toe_study", "SHO": "{}_shoulder_study"}
    | {"ELB": "{}_lelbow_study", "WRA": "{}_lwrist_study", "WRB": "{}_mwrist_study"},
    "OptiTrack": {"ASI": "Bo_Waist{}Front", "PSI": "Bo_Waist{}Back", "KNE": "Bo_{}KneeOut", "ANK": "Bo_{}AnkleOut"}
    | {"HEE": "Bo_{}Heel", "TOE": "Bo_{}ToeTip", "SHO": "Bo_{}ShoulderTop", "ELB": "Bo_{}ElbowOut"}
    | {"WRA": "Bo_{}WristIn", "WRB": "Bo_{}WristOut"},
    "clusters": {name: "{}" + name for name in ("ASI", "PSI", "HEE", "TOE", "SHO", "ELB", "WRA", "WRB")}
    | {f"{segment}{n}": f"{{}}{segment}{n}" for segment in ("TH", "TB") for n in "123"},
}
"""Each set's name for the figure's markers, with a place for the side."""


@pytest.fixture(scope="module")
def figure():
    """The joints, and the markers by side and name, of a figure that walks along X, in metres with Z up."""
    time = np.arange(FRAMES) / FPS
    joints, markers = {}, {}
    pelvis = np.c_[time, 0 * time, 1.03 + 0 * time]
    for side, out in (("left", 1), ("right", -1)):
        swing = out * np.sin(2 * np.pi * time)
        bend = 0.6 + 0.5 * out * np.cos(2 * np.pi * time)

        def place(origin, pitch, out=out):
            turn = Rotation.from_rotvec(np.outer(pitch, [0, 1, 0]))
            return lambda x, y, z: origin + turn.apply([x, out * y, z])

        trunk = place(pelvis, 0 * time)
        # Harrington's regression for a pelvis 240 mm wide and 180 mm deep, less 20 mm under each marker.
        hip, shoulder = trunk(-0.0635, 0.0865, -0.0829), trunk(-0.09, 0.19, 0.42)
        thigh, arm = place(hip, -0.3 - 0.4 * swing), place(shoulder, 0.4 * swing)
        knee, elbow = thigh(0, 0, -0.43), arm(0, 0, -0.3)
        shank, forearm = place(knee, -0.3 - 0.4 * swing + bend), place(elbow, 0.4 * swing - 0.6)
        ankle, wrist = shank(0, 0, -0.42), forearm(0, 0, -0.25)
        foot = place(ankle, 0.3 * swing)
        centres = {"hip": hip, "knee": knee, "ankle": ankle, "shoulder": shoulder, "elbow": elbow, "wrist": wrist}
        joints |= {f"{side}_{part}": path for part, path in centres.items()}
        on_skin = {"ASI": trunk(0, 0.12, 0), "PSI": trunk(-0.18, 0.05, 0), "SHO": trunk(-0.09, 0.19, 0.485)}
        on_skin |= {"KNE": thigh(0, 0.06, -0.43), "MKN": thigh(0, -0.06, -0.43), "ELB": arm(0, 0.04, -0.3)}
        on_skin |= {"ANK": shank(0, 0.045, -0.42), "MAN": shank(0, -0.045, -0.42), "FIN": forearm(0, 0, -0.33)}
        on_skin |= {"HEE": foot(-0.06, 0, -0.04), "TOE": foot(0.14, 0, -0.04)}
        on_skin |= {"WRA": forearm(0.03, 0, -0.25), "WRB": forearm(-0.03, 0, -0.25)}
        for name, segment in (("TH", thigh), ("TB", shank)):
            on_skin |= {f"{name}1": segment(0.06, 0.03, -0.1), f"{name}2": segment(0.05, 0.04, -0.3)}
            on_skin[f"{name}3"] = segment(-0.03, 0.07, -0.2)
        markers |= {(side[0].upper(), name): path for name, path in on_skin.items()}
    return joints, markers


def labelled(figure, *sets):
    names = {name: label for each in sets or ["Plug-in Gait"] for name, label in SETS[each].items()}
    return {names[name].format(side): path.copy() for (side, name), path in figure[1].items() if name in names}


def c3d_bytes(markers, scale=-1.0, fps=FPS):
    """The markers in millimetres, with a negative residual where one is NaN."""
    writer = c3d.Writer(point_rate=fps, point_scale=scale, point_units="mm  ")
    writer.set_point_labels(list(markers))
    points = 1000 * np.stack(list(markers.values()), axis=1)
    residuals = np.where(np.isnan(points[..., :1]), -1, 0)
    for frame in np.concatenate([np.nan_to_num(points, nan=77), residuals, residuals], axis=-1):
        writer.add_frames([(frame.astype(np.float32), np.zeros((0, 0)))])
    writer.add_group(writer.numeric_key_next, "PROCESSING", "").add("Bodymass", "", 4, "<f", 61.5)
    with warnings.catch_warnings(action="ignore"), io.BytesIO() as file:
        writer.write(file)
        return file.getvalue()


@pytest.fixture
def save_c3d(tmp_path):
    def write(content, **options):
        (tmp_path / "walk.c3d").write_bytes(content if isinstance(content, bytes) else c3d_bytes(content, **options))
        return tmp_path / "walk.c3d"

    return write


def worst_error(motion, joints, frames=slice(None)):
    return max(length(motion.joint(name) - joints[name][frames]).max() for name in LIMB_JOINTS)


@pytest.mark.parametrize("name", SETS)
def test_each_marker_set_gives_the_joints_under_the_skin(name, figure, save_c3d):
    motion = read_motion(save_c3d(labelled(figure, name)))
    assert worst_error(motion, figure[0]) < 0.02
    np.testing.assert_allclose(motion.joint("right_hip"), figure[0]["right_hip"], atol=1e-4)
    assert {"head", "left_heel", "right_toe"} <= set(motion.joints)
    assert motion.capture == ("several cameras" if name == "OpenCap" else "markers")


@settings(max_examples=10, deadline=None, derandomize=True)
@given(per_metre=st.sampled_from([1, 100, 1000]), heading=st.floats(0, 6))
def test_the_centres_do_not_depend_on_the_unit_or_the_heading(per_metre, heading, figure, save):
    markers, turn = labelled(figure, "clusters"), Rotation.from_rotvec([0, 0, heading]).as_matrix()
    points = np.stack(list(markers.values()), axis=1)
    plain, other = (
        read_motion(save({"positions": each, "names": list(markers), "fps": FPS}))
        for each in (points, points @ turn.T * per_metre)
    )
    np.testing.assert_allclose(other.positions, plain.positions @ turn.T, atol=1e-6)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_a_ball_joint_is_found_despite_a_poor_guess(seed):
    rng = np.random.default_rng(seed)
    centre = rng.normal(size=(200, 3))
    turns = (Rotation.random(200, rng=rng).as_matrix() for _ in range(2))
    upper, lower = (Segment(centre - axes @ rng.normal(size=3), axes) for axes in turns)
    assert length(centre_of_rotation(upper, lower, centre + 0.1) - centre).max() < 0.005


def test_a_c3d_file_gives_its_rate_unit_and_mass_even_in_whole_numbers(figure, save_c3d):
    path = save_c3d(labelled(figure), scale=0.2, fps=59.94)
    assert describe_motion(path) == {"skeleton": None, "fps": 59.94, "units": "mm", "up": "z", "mass": "61.5"}
    assert worst_error(read_motion(path), figure[0]) < 0.02


def test_a_hidden_marker_is_placed_by_its_segment(figure, save_c3d):
    markers = labelled(figure, "Plug-in Gait", "clusters")
    whole = read_motion(save_c3d(markers))
    markers["LKNE"][30:110] = markers["RASI"][:60] = np.nan
    with pytest.warns(RallyflowWarning, match="placed by three others.*'LKNE', 'RASI'"):
        np.testing.assert_allclose(read_motion(save_c3d(markers)).positions, whole.positions, atol=1e-3)


def test_a_joint_follows_its_next_best_markers_or_is_named(figure, save_c3d):
    markers = labelled(figure, "CAST")
    markers["L_FME"][30:110] = markers["R_TAM"][:] = np.nan
    with warnings.catch_warnings(action="ignore"):
        assert worst_error(read_motion(save_c3d(markers)), figure[0]) < 0.02
    markers["R_RSP"][30:110] = markers["R_USP"][30:110] = np.nan
    with pytest.raises(InputError, match="right_wrist in frames 30 to 109"), warnings.catch_warnings(action="ignore"):
        read_motion(save_c3d(markers))


def test_frames_before_the_person_comes_into_view_are_left_out(figure, save_c3d):
    markers = labelled(figure)
    for path in markers.values():
        path[:40] = path[130:] = np.nan
    with pytest.warns(RallyflowWarning, match="only in frames 40 to 129"):
        motion = read_motion(save_c3d(markers))
    assert motion.start_s == 0.8
    assert worst_error(motion, figure[0], slice(40, 130)) < 0.02


def test_two_people_are_never_mixed(figure, save_c3d):
    one = labelled(figure)
    markers = {f"{who}:{name}": path + shift for who, shift in (("A", 0), ("B", 2)) for name, path in one.items()}
    with pytest.warns(RallyflowWarning, match="several people.*'A:LASI' is used"):
        assert worst_error(read_motion(save_c3d(markers)), figure[0]) < 0.02


@pytest.mark.parametrize("unknown", ["ASI", "PSI", "KNE", "ANK HEE TOE", "SHO", "ELB WRA WRB"])
def test_markers_of_unknown_names_are_told_by_where_they_lie(unknown, figure, save_c3d):
    markers = labelled(figure)
    named = read_motion(save_c3d(markers))
    renamed = {f"M{n}" if name[1:] in unknown else name: path for n, (name, path) in enumerate(markers.items())}
    with pytest.warns(RallyflowWarning, match="names are not known.*'M"):
        np.testing.assert_allclose(read_motion(save_c3d(renamed)).positions, named.positions, atol=1e-6)


def test_a_refusal_names_only_the_joint_that_has_no_marker_and_a_joint_map_gives_it(figure, save_c3d, save):
    markers = labelled(figure)
    del markers["LSHO"]
    with pytest.raises(InputError, match=r"no markers are known that give left_shoulder\."):
        read_motion(save_c3d(markers))
    markers = labelled(figure) | {"X": figure[0]["left_wrist"]}
    del markers["LWRA"], markers["LWRB"]
    assert worst_error(read_motion(save_c3d(markers), save("left_wrist: X", "map.yaml")), figure[0]) < 0.02


def test_opencaps_markers_count_over_the_keypoints_that_they_were_made_of(figure, save_c3d):
    rough = {name.title().replace("_", ""): path + 0.05 for name, path in figure[0].items()}
    markers = {name: path for name, path in labelled(figure, "OpenCap").items() if "wrist" not in name}
    motion = read_motion(save_c3d(rough | markers))
    assert motion.capture == "several cameras"
    assert length(motion.joint("left_knee") - figure[0]["left_knee"]).max() < 0.001
    np.testing.assert_allclose(motion.joint("left_wrist"), rough["LeftWrist"], atol=1e-4)


def test_a_c3d_file_that_was_cut_short_says_so(figure, save_c3d):
    with pytest.warns(RallyflowWarning, match="states 150 frames but holds"):
        read_motion(save_c3d(c3d_bytes(labelled(figure))[:-9000]))
