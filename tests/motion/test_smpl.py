"""SMPL parameters, through made-up models, against the smplx package."""

import os
import pickle
import sys
import types

import joblib
import numpy as np
import pytest
import smplx
import torch
from scipy.sparse import csc_matrix
from scipy.spatial.transform import Rotation

from rallyflow.cli import main
from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.motion.anatomy import stature
from rallyflow.motion.formats.shapes import batch_size
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import read_motion, read_points

PARENTS = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]
MIDDLE = {0: (-23, 2), 3: (-12, -1), 6: (2, 0), 9: (7, 2), 12: (28, -2), 15: (35, 3)}
LEFT = {1: (7, -32, 1), 4: (10, -70, 1), 7: (9, -110, -3), 10: (11, -116, 9), 13: (8, 19, -1), 16: (18, 23, -2)}
LEFT |= {18: (44, 21, -4), 20: (69, 22, -4)}
"""Centimetres: a person in a T-pose with Y up, who faces Z. Each right joint follows its left one."""
JOINTS = {"smpl": 24, "smplh": 52, "smplx": 55}
VERTICES = {"smpl": 6890, "smplh": 6890, "smplx": 10475}
FRAMES = 12


def made_up(family, seed=0, vertices=60):
    """The arrays of a model whose every joint is the mean of two vertices."""
    rng, joints = np.random.default_rng(seed), JOINTS[family]
    rest = rng.normal(0, 0.3, (joints, 3))
    for joint, place in ({joint: (0, *place) for joint, place in MIDDLE.items()} | LEFT).items():
        rest[joint] = np.array(place) / 100
        if joint in LEFT:
            rest[joint + 1] = rest[joint] * (-1, 1, 1)
    template, regressor = rng.normal(size=(max(vertices, 2 * joints), 3)), np.zeros((joints, max(vertices, 2 * joints)))
    template[joints : 2 * joints] = 2 * rest - template[:joints]
    regressor[:, : 2 * joints] = np.tile(np.eye(joints), 2) / 2
    return {
        "v_template": template,
        "J_regressor": regressor,
        "shapedirs": rng.normal(0, 0.002, (len(template), 3, 20 if family == "smplx" else 10)),
        "kintree_table": np.array([[*PARENTS, *[20] * (joints - 22)], range(joints)]).astype(np.uint32),
    }


def by_smplx(family, model, **parameters):
    """(frames, 22, 3) joints."""
    vertices, joints = len(model["v_template"]), JOINTS[family]
    rest = {"f": np.zeros((1, 3)), "weights": np.eye(1, joints).repeat(vertices, 0)}
    rest |= {"posedirs": np.zeros((vertices, 3, 9 * (joints - 1)), np.float32)}
    rest |= {f"hands_components{side}": np.eye(45) for side in "lr"} | {
        f"hands_mean{side}": np.zeros(45) for side in "lr"
    }
    rest |= {"lmk_faces_idx": np.zeros(51), "lmk_bary_coords": np.zeros((51, 3))}
    np.savez(path := parameters.pop("folder") / "whole.npz", **model, **rest)
    options = {} if family == "smplx" else {"data_struct": smplx.utils.Struct(**model, **rest)}
    body = {"smpl": smplx.SMPL, "smplh": smplx.SMPLH, "smplx": smplx.SMPLX}[family]
    output = body(str(path), batch_size=FRAMES, ext="npz", **options)(**{
        name: torch.tensor(values).float() for name, values in parameters.items()
    })  # fmt: skip
    return output.joints[:, :22].detach().numpy()


def parameters_of(joints, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 0.5, (FRAMES, 3 * joints)), rng.normal(size=(FRAMES, 3)), rng.normal(size=(FRAMES, 10))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """A folder with the three families, under the names of their downloads. Each file has another shape."""
    folder = tmp_path_factory.mktemp("models")
    names = {
        "smpl": [
            "SMPL_python/models/basicModel_f_lbs.pkl",
            "SMPL_python/models/basicmodel_m_lbs.pkl",
            "SMPL_NEUTRAL.pkl",
        ],
        "smplh": [f"smplh/{gender}/model.npz" for gender in ("female", "male", "neutral")],
        "smplx": [f"smplx/SMPLX_{gender}.npz" for gender in ("FEMALE", "MALE", "NEUTRAL")],
    }
    for family, files in names.items():
        for seed, path in enumerate(folder / name for name in files):
            path.parent.mkdir(parents=True, exist_ok=True)
            model = made_up(family, seed) | {"joint2num": {"Pelvis": 0}}
            path.write_bytes(pickle.dumps(model)) if path.suffix == ".pkl" else np.savez(path, **model)
    (folder / "smplh" / "MANO_LEFT.pkl").write_bytes(pickle.dumps({}))
    return folder


@pytest.mark.parametrize("family", JOINTS)
def test_parameters_give_the_joints_of_the_smplx_package(family, tmp_path):
    model, (poses, trans, betas) = made_up(family, vertices=VERTICES[family]), parameters_of(JOINTS[family])
    np.savez(tmp_path / "model.npz", **model)
    split = {"global_orient": poses[:, :3], "body_pose": poses[:, 3 : 72 if family == "smpl" else 66], "transl": trans}
    expected = by_smplx(family, model, folder=tmp_path, betas=betas, **split)
    matrices = Rotation.from_rotvec(poses.reshape(-1, 3)).as_matrix().reshape(FRAMES, -1, 3, 3)
    # SMPL-X's shapes go on with expressions, which further betas must not reach.
    for form in (
        split | {"betas": betas},
        {"poses": poses, "trans": trans, "betas": np.c_[betas, betas]},
        {"poses": poses.reshape(FRAMES, -1, 3), "trans": trans, "betas": betas},
        {"global_orient": matrices[:, :1], "body_pose": matrices[:, 1:22], "transl": trans, "betas": betas},
        {name: torch.tensor(values)[None] for name, values in (split | {"betas": betas}).items()},
    ):
        np.testing.assert_allclose(read_points(form, smpl_model=tmp_path / "model.npz").points, expected, atol=1e-5)


def test_a_model_is_read_as_it_is_distributed_with_chumpy_and_a_sparse_regressor(tmp_path, monkeypatch):
    model, (poses, trans, betas) = made_up("smpl"), parameters_of(24)
    np.savez(tmp_path / "plain.npz", **model)
    chumpy = type("Ch", (), {"__module__": "chumpy.ch"})
    with monkeypatch.context() as patch:
        for name in ("chumpy", "chumpy.ch"):
            patch.setitem(sys.modules, name, types.SimpleNamespace(Ch=chumpy))
        (shapes := chumpy()).__dict__.update(x=model["shapedirs"], _dirty_vars=set(), _itr=None)
        stored = model | {"shapedirs": shapes, "J_regressor": csc_matrix(model["J_regressor"]), "bs_style": "lbs"}
        for protocol in (0, 2):
            (tmp_path / f"{protocol}.pkl").write_bytes(pickle.dumps(stored, protocol))
    source = {"poses": poses, "trans": trans, "betas": betas}
    plain, *others = (
        read_points(source, smpl_model=tmp_path / name).points for name in ("plain.npz", "0.pkl", "2.pkl")
    )
    np.testing.assert_allclose(others, [plain] * 2)


@pytest.mark.parametrize(
    ("joints", "others", "file"),
    [
        (24, {}, "SMPL_NEUTRAL.pkl"),
        (24, {"gender": "female"}, "SMPL_python/models/basicModel_f_lbs.pkl"),
        (24, {"smpl_scaling": 1}, "SMPL_python/models/basicmodel_m_lbs.pkl"),
        (52, {"gender": b"male"}, "smplh/male/model.npz"),
        (55, {"gender": "female"}, "smplx/SMPLX_FEMALE.npz"),
        (22, {"smpl_params_global": {}}, "smplx/SMPLX_NEUTRAL.npz"),
    ],
)
def test_a_folder_gives_the_model_of_the_right_family_and_gender(joints, others, file, models):
    source = dict(zip(("poses", "trans", "betas"), parameters_of(joints), strict=True)) | others
    chosen, named = (read_points(source, smpl_model=path).points for path in (models, models / file))
    np.testing.assert_array_equal(chosen, named)


def test_another_model_than_the_parameters_are_for_is_named(models, save):
    source = {"poses": parameters_of(52)[0], "betas": np.ones(16), "gender": "female"}
    with pytest.warns(RallyflowWarning, match=r"for the female SMPL\+H model, but is read with SMPLX_MALE\.npz"):
        read_points(source, smpl_model=models / "smplx" / "SMPLX_MALE.npz")
    with pytest.raises(InputError, match="is no SMPL, "):
        read_points(source, smpl_model=save(source))
    with pytest.raises(InputError, match="its SMPL parameters cannot be read"):
        read_points(source | {"trans": np.ones((5, 3))}, smpl_model=models)


@pytest.mark.parametrize(("joints", "gender", "needed"), [(55, "male", "male SMPL-X"), (52, "female", "female SMPL.H")])
def test_a_folder_without_the_stated_model_is_refused(joints, gender, needed, tmp_path):
    np.savez(tmp_path / "SMPL_MALE.npz", **made_up("smpl"))
    source = {"poses": parameters_of(joints)[0], "betas": np.ones(16), "gender": gender}
    with pytest.raises(InputError, match=f"is for the {needed} model, which .* lacks"):
        read_points(source, smpl_model=tmp_path)


def test_smpl_of_the_right_gender_serves_for_smplh(tmp_path, recwarn):
    np.savez(tmp_path / "SMPL_MALE.npz", **made_up("smpl"))
    np.savez(tmp_path / "SMPLH_FEMALE.npz", **made_up("smplh", 1))
    source = {"poses": parameters_of(52)[0], "betas": np.ones(16), "gender": "male"}
    chosen, named = (read_points(source, smpl_model=path).points for path in (tmp_path, tmp_path / "SMPL_MALE.npz"))
    np.testing.assert_array_equal(chosen, named)
    assert not recwarn


def test_each_tracked_person_is_a_sample_in_the_world_and_on_the_videos_clock(models, tmp_path):
    poses, trans, betas = parameters_of(24)
    person = {
        "pose": poses,
        "trans": 0 * trans,
        "pose_world": 0 * poses,
        "betas": betas[0],
        "verts": np.ones((FRAMES, 6890, 3)),
    }
    people = {
        7 * number: person | {"trans_world": 0 * trans + (number, 1.2, 0), "frame_ids": 60 + np.arange(FRAMES)}
        for number in range(2)
    }
    joblib.dump(people, path := tmp_path / "wham_output.pkl")
    assert batch_size(path) == 2
    with pytest.raises(InputError, match=r"does not say its frame rate\. Set fps"):
        read_motion(path, sample=1, smpl_model=models)
    motion = read_motion(path, fps=30, sample=1, smpl_model=models)
    assert (motion.start_s, motion.capture) == (2, "one camera")
    np.testing.assert_allclose(motion.joint("thorax")[0], [1, 0.02, 1.48], atol=0.02)


@pytest.mark.parametrize(
    ("name", "frames", "fps", "capture"),
    [
        ("aist_dance.pkl", 720, 60, "several cameras"),
        ("amass_sample.npz", 235, 120, "markers"),
        ("gvhmr_results.pt", 295, 30, "one camera"),
        ("wham_output.pkl", 42, 30, "one camera"),
    ],
)
def test_real_outputs_give_a_person_who_stands_on_a_level_floor(name, frames, fps, capture, models, data):
    path = data / "model_outputs" / name
    with pytest.raises(InputError, match=r"Download SMPL.* from https://.*smpl\.model"):
        read_motion(path)
    motion = read_motion(path, fps=fps if capture == "one camera" else None, smpl_model=models)
    assert (len(motion), motion.fps, motion.capture) == (frames, fps, capture)
    assert 1.6 < stature(motion) < 1.8
    assert np.median(motion.joint("head") - motion.middle("ankle"), axis=0)[2] > 1.2
    assert np.std(motion.positions[..., 2].min(axis=1)) < 0.08


def test_init_lists_parameters_and_says_that_they_need_a_model(save, tmp_path, capsys):
    main(["init", str(tmp_path), str(save({"poses": np.ones((50, 156)), "betas": np.ones(16), "mocap_framerate": 60}))])
    assert "set smpl.model" in capsys.readouterr().out
    assert "\t60\t" in (tmp_path / "config" / "motions.tsv").read_text()


def test_a_study_reads_its_parameters_again_when_the_model_changes(study):
    study.sheet("motions", {"motion": "m", "path": "m.pt", "fps": 30})
    study.config(smpl={"model": "models"})
    torch.save(
        {"poses": torch.zeros(30, 72), "trans": torch.zeros(30, 3), "betas": torch.ones(10)}, study.path / "m.pt"
    )
    (study.path / "models").mkdir()
    target, knees = "results/motions/m/input.npz", []
    for seed in (0, 1):
        np.savez(study.path / "models" / "SMPL_NEUTRAL.npz", **made_up("smpl", seed))
        os.utime(study.path / "models" / "SMPL_NEUTRAL.npz", (0, 0))
        assert study.run(target).made == {"read_motion m"}
        knees.append(Motion.load(study.path / target).joint("left_knee"))
    assert not np.allclose(*knees)
