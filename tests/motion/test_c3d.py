"""The layout of C3D files and their force plates, on files built here and against ezc3d."""

import struct
import warnings

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rallyflow.errors import InputError
from rallyflow.motion.formats.c3d_file import DEC, INTEL, MIPS, C3DFile
from rallyflow.motion.plates import read_plates
from rallyflow.motion.reading import read_motion, read_points

FORCE, CENTRE, TORQUE = np.array([30.0, -20, 700]), np.array([1.1, 0.45, 0]), 4.0
"""A known load in a Z-up world: newtons, metres and newton metres."""
MIDDLE = np.array([1.0, 0.5, 0])
PLATE_AXES = Rotation.from_euler("xz", [180, 30], degrees=True).as_matrix().T
"""In rows. A plate's Z points down."""
DEPTH_MM, SENSORS_MM = 40, (120, 200)


def c3d_bytes(points, parameters=None, analogs=None, first=1, processor=INTEL, rotations=None):
    """Floats at 50 fps, from (frames, points, 3), (frames, samples, channels) and (frames, segments, 4, 4)."""
    order, frames = ">" if processor == MIPS else "<", len(points)

    def floats(values):
        values = np.ravel(values).astype(f"{order}f4")
        return (4 * values).view("<u2").reshape(-1, 2)[:, ::-1].tobytes() if processor == DEC else values.tobytes()

    def record(group, name, body):
        return (
            struct.pack("bb", len(name), group) + name.encode() + struct.pack(f"{order}H", len(body) + 3) + body + b"\0"
        )

    def value(content):
        array = np.asarray(content)
        if array.dtype.kind == "U":
            return bytes([255, 2, 24, array.size]) + "".join(text.ljust(24) for text in array.ravel()).encode()
        data = floats(array) if array.dtype.kind == "f" else array.astype(f"{order}u2").tobytes()
        return bytes([4 if array.dtype.kind == "f" else 2, array.ndim, *array.shape[::-1]]) + data

    analogs = np.zeros((frames, 0, 0)) if analogs is None else analogs
    data = floats(np.hstack([np.insert(points, 3, 0, axis=2).reshape(frames, -1), analogs.reshape(frames, -1)]))
    data += bytes(-len(data) % 512)
    named = {"POINT:USED": points.shape[1], "POINT:UNITS": "mm", "ANALOG:USED": analogs.shape[2]} | (parameters or {})
    if rotations is not None:
        named |= {"ROTATION:USED": rotations.shape[1], "ROTATION:DATA_START": 10 + len(data) // 512}
        data += floats(np.insert(rotations.mT.reshape(frames, -1, 16), 16, 1, axis=2))
    groups = list(dict.fromkeys(name.partition(":")[0] for name in named))
    section = bytes([1, 80, 8, processor]) + b"".join(record(-n, group, b"") for n, group in enumerate(groups, 1))
    for name, content in named.items():
        section += record(groups.index(name.partition(":")[0]) + 1, name.partition(":")[2].strip(), value(content))
    words = (points.shape[1], analogs[0].size, min(first, 65535), min(first + frames - 1, 65535), 0)
    header = b"\x02\x50" + struct.pack(f"{order}5H", *words) + floats(-1)
    header += struct.pack(f"{order}2H", 10, analogs.shape[1]) + floats(50)
    return header.ljust(512, b"\0") + section.ljust(8 * 512, b"\0") + data


@pytest.fixture
def write(tmp_path):
    def write(content):
        (tmp_path / "trial.c3d").write_bytes(content)
        return tmp_path / "trial.c3d"

    return write


def plate(kind):
    """The parameters and the channels of a plate of this type under the known load."""
    corners = 1000 * MIDDLE + np.array([[200.0, 300, 0], [-200, 300, 0], [-200, -300, 0], [200, -300, 0]]) @ PLATE_AXES
    force, centre, torque = (PLATE_AXES @ each for each in (FORCE, 1000 * (CENTRE - MIDDLE), (0, 0, 1000 * TORQUE)))
    moment = np.cross(centre - (0, 0, DEPTH_MM), force) + torque  # About the sensors, which lie under the surface.
    channels = np.r_[force, centre[:2], torque[2]] if kind == 1 else np.r_[force, moment]
    parameters = {"USED": 1, "TYPE": [kind], "CORNERS": corners[None], "ORIGIN": [[0.0, 0, -DEPTH_MM]]}
    if kind == 3:
        places = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]]) * (*SENSORS_MM, 0)
        sensors = zip(places[[0, 2, 0, 1, 0, 1, 2, 3]], np.eye(3)[[0, 0, 1, 1, 2, 2, 2, 2]], strict=True)
        channels = np.linalg.lstsq(np.array([np.r_[way, np.cross(at, way)] for at, way in sensors]).T, channels)[0]
        parameters["ORIGIN"] = [[*SENSORS_MM, -float(DEPTH_MM)]]
    if kind == 4:
        matrix = np.eye(6) * 2 + np.triu(np.ones((6, 6)))
        channels, parameters["CAL_MATRIX"] = np.linalg.solve(matrix, channels), matrix.T[None]
    parameters["CHANNEL"] = [np.arange(len(channels)) + 2]
    scaling = {"ANALOG:SCALE": np.full(len(channels) + 1, 0.5), "ANALOG:OFFSET": np.full(len(channels) + 1, 7)}
    parameters = {f"FORCE_PLATFORM:{name}": value for name, value in parameters.items()} | scaling
    return parameters | {"ANALOG:GEN_SCALE": 4.0, "ANALOG:RATE": 200.0}, np.r_[99, channels / 2 + 7]


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("processor", [INTEL, DEC, MIPS])
def test_a_plate_gives_its_load_in_the_motions_frame_and_on_its_clock(kind, processor, points, write):
    parameters, channels = plate(kind)
    y_up = [1, 2, 0]
    parameters["FORCE_PLATFORM:CORNERS"] = parameters["FORCE_PLATFORM:CORNERS"][..., y_up]
    analogs = np.tile(channels, (len(points), 4, 1))
    analogs[100:] = 7
    path = write(c3d_bytes(1000 * points[..., y_up], parameters, analogs, first=51, processor=processor))
    motion = read_motion(path, "smpl22", start=0.5)
    [found] = read_plates(path, motion)

    turn = np.linalg.lstsq(points[25:, 1], motion.joint("left_hip"))[0]
    np.testing.assert_allclose(turn @ turn.T, np.eye(3), atol=1e-3)
    assert motion.start_s == 1.5
    np.testing.assert_allclose(found.time[[0, 4, -1]], [1, 1.02, 4.995])
    np.testing.assert_allclose(found.force[0], FORCE @ turn.round(), atol=0.01)
    np.testing.assert_allclose(found.centre_of_pressure[0], CENTRE @ turn.round(), atol=1e-5)
    np.testing.assert_allclose(found.free_moment[0], [0, 0, TORQUE], atol=0.001)
    assert np.isnan(found.centre_of_pressure[400:]).all()


@pytest.mark.parametrize("change", ["the force on the plate", "moments in N m", "moments only labelled N m"])
def test_a_makers_habits_do_not_change_the_load(change, points, write):
    parameters, channels = plate(2)
    if change == "the force on the plate":
        parameters["ANALOG:GEN_SCALE"] *= -1
    else:
        parameters["ANALOG:UNITS"] = ["V", *"NNN", *["N.m"] * 3]
        parameters["ANALOG:SCALE"][4:] /= 1000 if change == "moments in N m" else 1
    path = write(c3d_bytes(1000 * points, parameters, np.tile(channels, (len(points), 4, 1))))
    [found] = read_plates(path, read_motion(path, "smpl22"))
    np.testing.assert_allclose(np.r_[found.force[0], found.centre_of_pressure[0]], np.r_[FORCE, CENTRE], atol=0.001)


@pytest.mark.parametrize(
    ("frames", "first", "parameters"),
    [
        (2000, 65000, {"POINT:FRAMES": 2000}),
        (500, 70001, {"TRIAL:ACTUAL_START_FIELD": [4465, 1], "TRIAL:ACTUAL_END_FIELD": [4964, 1]}),
        (70001, 1, {"POINT:FRAMES": 65535, "POINT:LONG_FRAMES": 70001.0}),
        (
            70001,
            1,
            {"POINT:FRAMES": 70001 - 65536, "TRIAL:ACTUAL_START_FIELD": [1, 0], "TRIAL:ACTUAL_END_FIELD": [4465, 1]},
        ),
        (70001, 1, {"POINT:FRAMES": 65535}),
        (300, 11, {"POINT:FRAMES": 300, "TRIAL:ACTUAL_START_FIELD": [1, 0], "TRIAL:ACTUAL_END_FIELD": [900, 0]}),
    ],
    ids=["across 65,535", "after it", "long frames", "wrapped", "uncounted", "cropped, with its old span"],
)
def test_every_frame_is_read_however_the_file_counts_them(frames, first, parameters, write):
    points = np.arange(1.0, 3 * frames + 1).reshape(frames, 1, 3)
    recording = read_points(write(c3d_bytes(points, parameters, first=first)))
    np.testing.assert_array_equal(recording.points, points)
    assert recording.start_s == (first - 1) / 50


def test_a_parameter_may_stand_twice(points, write):
    assert (
        read_points(write(c3d_bytes(points, {"PROCESSING:BODYMASS": 1.0, "PROCESSING:BODYMASS ": 66.5}))).mass == 66.5
    )


def test_segments_give_the_joints_that_they_hang_from(walk, write):
    parts = {"thigh": "hip", "shank": "knee", "foot": "ankle", "uarm": "shoulder", "larm": "elbow", "hand": "wrist"}
    joints = {f"{side[0]}_{name}_4X4": f"{side}_{part}" for side in ("left", "right") for name, part in parts.items()}
    matrices = np.tile(np.eye(4), (len(walk), len(joints), 1, 1))
    matrices[..., :3, 3] = 1000 * np.stack([walk.joint(name) for name in joints.values()], axis=1)
    parameters = {"ROTATION:LABELS": list(joints), "MANUFACTURER:COMPANY": "THEIA_MARKERLESS"}
    motion = read_motion(write(c3d_bytes(np.zeros((len(walk), 0, 3)), parameters, rotations=matrices)))
    assert motion.capture == "several cameras"
    for name in joints.values():
        np.testing.assert_allclose(motion.joint(name), walk.joint(name), atol=1e-6)


def test_a_damaged_file_is_read_or_refused_in_words(points, walk, write):
    parameters, channels = plate(4)
    whole = c3d_bytes(1000 * points[:20], parameters, np.tile(channels, (20, 4, 1)))
    rng, refusals = np.random.default_rng(0), 0
    for trial in range(600):
        content = np.frombuffer(whole, np.uint8).copy()
        content[rng.choice(np.r_[:24, 512:1100], 4)] = rng.integers(256, size=4)
        path = write(content[: rng.integers(1500) if trial % 10 == 0 else None].tobytes())
        try:
            with warnings.catch_warnings(action="ignore"):
                read_points(path)
                read_plates(path, walk)
        except InputError:
            refusals += 1
    assert 60 < refusals < 540


def test_real_files_are_read_as_ezc3d_reads_them(data):
    ezc3d = pytest.importorskip("ezc3d")
    paths = [path for path in sorted(data.glob("**/*.c3d")) if "arena" not in path.name]  # ezc3d refuses that one.
    assert len(paths) >= 8
    for path in paths:
        theirs, ours = ezc3d.c3d(str(path), extract_forceplat_data=True)["data"], C3DFile.open(path)
        if ours.points.size:
            np.testing.assert_allclose(ours.points, theirs["points"][:3].T)
        else:
            np.testing.assert_allclose(ours.rotations[..., :3, :], theirs["rotations"][:3].transpose(3, 2, 0, 1))
        with warnings.catch_warnings(action="ignore"):
            plates = read_plates(path, read_motion(path)) if theirs["platform"] else []
        for found, platform in zip(plates, theirs["platform"], strict=True):
            loaded = np.isfinite(found.centre_of_pressure[:, 0])
            np.testing.assert_allclose(found.force, platform["force"].T, atol=1e-6)
            for values, name in ((found.centre_of_pressure, "center_of_pressure"), (found.free_moment, "Tz")):
                np.testing.assert_allclose(values[loaded], platform[name].T[loaded] / 1000, atol=1e-6)
