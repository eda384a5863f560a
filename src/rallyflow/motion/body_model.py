"""Load a user's SMPL, SMPL+H or SMPL-X body model, and compute joint positions from a motion's parameters."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.motion.formats.pickles import read_plain
from rallyflow.motion.formats.smpl import BODY_JOINTS, FAMILIES, Parameters
from rallyflow.motion.settings import model_files

SOURCES = {"SMPL": "smpl.is.tue.mpg.de", "SMPL+H": "mano.is.tue.mpg.de", "SMPL-X": "smpl-x.is.tue.mpg.de"}
"""The website at which each SMPL body model is licensed and downloaded."""
GENDERS = {"female": "female", "f": "female", "male": "male", "m": "male", "neutral": "neutral"}
"""A body model's gender by a word in its path, as in SMPLX_FEMALE.npz, male/model.npz and basicModel_f_lbs_10.pkl."""
MAX_BETAS = 300
"""The number of shape coefficients in a full SMPL-X model. Facial expressions follow them."""
FEW_BETAS = 10
"""The number of shape coefficients in a reduced SMPL-X model. Facial expressions follow them."""


class NoModelError(InputError):
    """The error for a file that holds SMPL parameters, where no body model was given."""


@dataclass(frozen=True)
class BodyModel:
    """The part of an SMPL body model that places the body's joints."""

    family: str
    rest: np.ndarray
    """(22, 3) the joints of the mean body in its rest pose, in metres."""
    shapes: np.ndarray
    """(22, 3, betas) metres by which each SMPL shape coefficient moves each joint."""
    parents: tuple[int, ...]

    def joints(self, parameters: Parameters) -> np.ndarray:
        """(frames, 22, 3) the joints' positions in metres, for a motion's SMPL parameters."""
        betas = parameters.betas[:, : self.shapes.shape[-1]]
        rest = self.rest + np.einsum("jxb,fb->fjx", self.shapes[..., : betas.shape[1]], betas)
        turns, joints = [parameters.rotations[:, 0]], [rest[:, 0] + parameters.translation]
        for joint, parent in enumerate(self.parents[1:], 1):
            joints.append(joints[parent] + np.matvec(turns[parent], rest[:, joint] - rest[:, parent]))
            turns.append(turns[parent] @ parameters.rotations[:, joint])
        return np.stack(joints, axis=1)


def joints_from_parameters(path: Path, parameters: Parameters, models: Path | None) -> np.ndarray:
    """(frames, 22, 3) joints in metres from SMPL parameters, by the best suited of `models`: a file or a folder."""
    family, gender = parameters.family, parameters.gender or "neutral"
    cure = f"Download {family or 'SMPL'} from https://{SOURCES[family or 'SMPL']}, unpack it"
    if models is None:
        raise NoModelError(
            f"{path}: holds {family or 'SMPL'} parameters, which give joints only with the licensed body model. "
            f"{cure}, and set smpl.model to its file or folder."
        )
    files = sorted(model_files(models), key=lambda file: _misfit(models, file, family, gender))
    if not files:
        raise InputError(f"{models}: is no body model, and no folder with one as .pkl or .npz. {cure}, and name that.")
    model = _load(files[0], files[0].stat().st_ctime_ns)
    model_gender = _gender_of(files[0])
    is_other_gender = model_gender not in (None, gender)
    is_other_body = _is_other_body(family, model.family)
    needed, found = f"{gender} {family or 'SMPL'}", " ".join(filter(None, (model_gender, model.family)))
    if models.is_dir() and (is_other_body or (is_other_gender and parameters.gender)):
        raise InputError(
            f"{path}: is for the {needed} model, which {models} lacks. The {found} model would put joints centimetres "
            f"off. {cure} there. To accept another model, set smpl.model to its file."
        )
    if is_other_body or is_other_gender:
        warn(
            f"{path.name} is for the {needed} model, but is read with {files[0].name}, which is {found}. Joints may be "
            "centimetres off, and the feet may seem to slide. Set smpl.model to a folder that has the right one."
        )
    return model.joints(parameters)


def _misfit(models: Path, file: Path, family: str | None, gender: str) -> tuple[bool, ...]:
    """A sort key of how badly a body model's file suits a motion's SMPL family and gender, judged by its path."""
    named = re.findall(r"smpl[-_+]?([xh](?![a-z]))?", str(file.relative_to(models.parent)).lower())
    its_family = {"": "SMPL", "h": "SMPL+H", "x": "SMPL-X"}[named[-1]] if named else None
    its_gender = _gender_of(file)
    is_other_family = None not in (family, its_family) and family != its_family
    is_extra = "dmpl" in str(file.relative_to(models.parent)).lower() or its_gender is None
    return is_extra, _is_other_body(family, its_family), its_gender != gender, is_other_family, its_gender != "neutral"


def _is_other_body(family: str | None, other: str | None) -> bool:
    """Whether two known SMPL families differ in their body. SMPL+H is SMPL's body with jointed hands."""
    return None not in (family, other) and (family == "SMPL-X") != (other == "SMPL-X")


def _gender_of(file: Path) -> str | None:
    words = re.findall("[a-z]+", f"{file.parent.name} {file.stem}".lower())
    return next((GENDERS[word] for word in reversed(words) if word in GENDERS), None)


@lru_cache(maxsize=8)
def _load(path: Path, version: int) -> BodyModel:
    """Load a body model, cached while the file's `version` stays, as one has up to hundreds of megabytes."""
    content = read_plain(path)
    try:
        regressor, template, shapes, tree = (
            np.asarray(content[key]) for key in ("J_regressor", "v_template", "shapedirs", "kintree_table")
        )
        family, regressor = FAMILIES[len(regressor)], regressor[:BODY_JOINTS].astype(float)
        if family == "SMPL-X":
            shapes = shapes[..., : MAX_BETAS if shapes.shape[-1] >= MAX_BETAS else FEW_BETAS]
        parents = tuple(int(parent) for parent in tree[0, :BODY_JOINTS])
        if template.shape[1:] != (3,) or not all(0 <= parents[joint] < joint for joint in range(1, BODY_JOINTS)):
            raise ValueError
        return BodyModel(family, regressor @ template, np.tensordot(regressor, shapes, 1), parents)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{path}: is no SMPL, SMPL+H or SMPL-X model, with J_regressor, v_template, shapedirs and kintree_table. "
            "Set smpl.model to a model's file or folder."
        ) from None
