"""What generators save: batches and HumanML3D's features."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rallyflow.cli import main
from rallyflow.errors import InputError
from rallyflow.motion.formats.humanml3d import joints_from_features
from rallyflow.motion.formats.shapes import batch_size
from rallyflow.motion.reading import read_motion, read_points
from rallyflow.sheets.cells import declared_motion
from rallyflow.sheets.reading import read_sheets

LENGTHS = [200, 120, 160]
PROMPTS = ["a person walks", '=SUM(1)\t"jumps"\n', "läuft"]


@pytest.fixture(scope="module")
def samples(points):
    """(3, 200, 22, 3) with Y up, each a metre from the last."""
    return np.stack([(points + np.array([0, shift, 0]))[..., [1, 2, 0]] for shift in range(3)])


@pytest.fixture(scope="module")
def mdm(samples):
    counts = {"num_samples": 3, "num_repetitions": 1}
    return {"motion": samples.transpose(0, 2, 3, 1), "text": PROMPTS, "lengths": np.array(LENGTHS)} | counts


def features_of(joints, headings):
    """The 263 features of (frames, 22, 3) joints whose pelvis starts over the origin, with headings from 0."""
    to_heading = Rotation.from_euler("y", headings[:, None]).as_matrix()
    under_pelvis = joints[:, :1] * (1, 0, 1)
    features = np.zeros((len(joints), 263))
    features[:-1, 0] = np.diff(headings) / 2
    features[:-1, 1:3] = (np.diff(under_pelvis, axis=0) @ to_heading[1:].mT)[:, 0, ::2]
    features[:, 3] = joints[:, 0, 1]
    features[:, 4:67] = ((joints - under_pelvis) @ to_heading.mT)[:, 1:].reshape(len(joints), -1)
    return features


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_features_give_back_their_joints_however_the_body_turns(seed):
    rng = np.random.default_rng(seed)
    joints = rng.normal(size=(30, 22, 3))
    joints -= joints[0, 0] * (1, 0, 1)
    features = features_of(joints, np.r_[0, rng.normal(size=29).cumsum()])
    np.testing.assert_allclose(joints_from_features(Path("a.npy"), features), joints, atol=1e-9)


def test_real_features_give_the_joints_that_the_data_set_has(data):
    found = read_motion(data / "movements" / "formats" / "humanml3d_012314_vec263.npy")
    given_joints = read_motion(data / "motion_files" / "humanml3d_012314.npy", fps=20)
    assert found.fps == 20
    np.testing.assert_allclose(found.positions, given_joints.positions, atol=1e-5)


def test_features_take_a_declared_rate_and_are_refused_when_standardised(samples, save):
    features = features_of(samples[0], np.zeros(200))
    assert read_motion(save(features), fps=50).fps == 50
    features[:, -4:] = np.where(np.arange(200) % 5, 0.45, -2.2)[:, None]
    with pytest.raises(InputError, match=r"standardised.*Std\.npy"):
        read_motion(save(features))


@pytest.mark.parametrize("shape", ["joints first", "frames first", "features", "features first"])
def test_each_sample_of_a_batch_is_its_own_motion(shape, samples, save):
    taller = samples[0] * np.array([1, 1.05, 1.1])[:, None, None, None]
    taller = taller - taller[:, :1, :1] * (1, 0, 1)
    features = np.stack([features_of(sample, np.zeros(200)) for sample in taller])
    path = save(
        {
            "joints first": taller.transpose(0, 2, 3, 1),
            "frames first": taller,
            "features": features,
            "features first": features.mT[:, :, None],
        }[shape]
    )
    assert batch_size(path) == 3
    for number, sample in enumerate(taller):
        np.testing.assert_allclose(read_points(path, number).points, sample, atol=1e-9)


def test_padding_is_no_part_of_a_sample(samples, mdm, save):
    assert [len(read_motion(save(mdm), fps=50, sample=sample)) for sample in range(3)] == LENGTHS
    padded = samples.copy()
    padded[1, 120:] = 0
    assert len(read_motion(save(padded), fps=50, sample=1)) == 120


@pytest.mark.parametrize(
    ("change", "sample", "message"),
    [
        ({}, 3, "one of 0 to 2"),
        ({"lengths": [200, 120]}, 0, "'lengths'"),
        ({"lengths": [9, np.nan, 9]}, 1, "'lengths'"),
    ],
)
def test_a_sample_that_is_not_there_is_refused(change, sample, message, mdm, save):
    with pytest.raises(InputError, match=message):
        read_motion(save(mdm | change), fps=50, sample=sample)


def test_a_batch_that_is_saved_again_is_read_again(samples, save):
    path = save(samples)
    read_points(path, 0)
    np.save(path, samples[:, :100])
    assert len(read_points(path, 0).points) == 100


def test_init_and_add_write_a_row_for_each_sample(mdm, save, tmp_path):
    main(["init", str(tmp_path), str(save(mdm)), "--fps", "50", "--method", "MDM"])
    main(["add", str(tmp_path), str(save(mdm)), "--fps", "50"])
    rows = read_sheets(tmp_path).motions
    assert list(rows) == ["walk_0", "walk_1", "walk_2", "walk_2_0", "walk_2_1", "walk_2_2"]
    assert [row.action for row in rows.values()][:3] == ["a person walks", '=SUM(1) "jumps"', "läuft"]
    assert [len(read_motion(Path(row.path), **declared_motion(dict(row)))) for row in rows.values()] == LENGTHS * 2


def study_of(folder, *lines):
    (folder / "config").mkdir()
    (folder / "config" / "motions.csv").write_text("\n".join(lines))
    return read_sheets(folder)


def test_a_typed_row_stands_for_every_sample(mdm, save, tmp_path):
    path = save(mdm)
    sheets = study_of(
        tmp_path, "motion,path,sample,reference", f"real,{path},,", f"made,{path},,real", f"one,{path},2,"
    )
    found = {name: (row.sample, row.reference) for name, row in sheets.motions.items()}
    real = {f"real_{sample}": (sample, None) for sample in range(3)}
    made = {f"made_{sample}": (sample, f"real_{sample}") for sample in range(3)}
    assert found == real | made | {"one": (2, None)}
    assert sheets.places[sheets.motions["made_1"]].endswith("row 3 (made), sample 1")


def test_a_sample_never_takes_the_id_of_another_row(mdm, save, tmp_path):
    sheets = study_of(tmp_path, "motion,path,sample", f"made,{save(mdm)},", f"Made_1,{save(mdm)},0")
    assert list(sheets.motions) == ["Made_1"]
    assert "would take the id 'made_1'" in sheets.refused[0]
