"""The cameras file: every key is read, free, reported or refused."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rallyflow.errors import InputError, RallyflowWarning
from rallyflow.motion.cameras import read_rigs

ROTATION = Rotation.from_rotvec([0.3, -1.0, 0.2])
POSITION = np.array([1.0, -5, 1.5])
MATRIX = [[1150, 0, 510], [0, 1140, 490], [0, 0, 1]]
LENS = [-0.2, 0.25, 0.001, -0.002, 0.03]
POSE = {"R": ROTATION.as_matrix(), "T": POSITION}
PINHOLE = POSE | {"K": MATRIX}


@pytest.fixture
def read(save):
    def read_one(fields):
        return read_rigs(save(json.dumps({"left": fields}, default=np.ndarray.tolist), "cameras.json"))[""]["left"]

    return read_one


@pytest.mark.parametrize(
    "fields",
    [
        *(PINHOLE | {key: LENS} for key in ("dist", "distCoef", "distCoeffs", "dist_coeffs", "D", "distortions")),
        PINHOLE | {"radial_distortion": [-0.2, 0.25, 0.03], "tangential_distortion": [0.001, -0.002]},
        PINHOLE | {"dist": [[*LENS, 0, 0, 0]], "name": "left", "resolution": [1000, 1000]},
        PINHOLE | {"dist": LENS, "k": [-0.2, 0.25], "f": [1150, 1140], "t": -ROTATION.apply(POSITION)},
        POSE
        | dict(zip(["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3"], [1150, 1140, 510, 490, *LENS], strict=True)),
        {"rvec": ROTATION.as_rotvec(), "tvec": -ROTATION.apply(POSITION), "cameraMatrix": MATRIX, "dist": LENS},
    ],
    ids=" ".join,
)
def test_the_usual_spellings_give_one_camera(fields, read):
    camera = read(fields)
    np.testing.assert_allclose(camera.rotation, ROTATION.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(camera.position, POSITION)
    np.testing.assert_allclose(camera.matrix, MATRIX)
    np.testing.assert_allclose(camera.distortion, LENS)


def test_opencvs_rational_model_keeps_its_eight_coefficients(read):
    assert read(PINHOLE | {"dist": [*LENS, 0.1, 0.2, 0.3]}).distortion[:8] == (*LENS, 0.1, 0.2, 0.3)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (PINHOLE | {"lens_distortion": LENS}, "'lens_distortion' is not known. Did you mean 'dist'"),
        (PINHOLE | {"dsit": LENS}, "'dsit' is not known. Did you mean 'dist'"),
        (PINHOLE | {"kc": LENS}, "'kc' is not known. Did you mean 'dist'"),
        (PINHOLE | {"dist": LENS[:4], "model": "OPENCV_FISHEYE"}, "the lens is OPENCV_FISHEYE"),
        (PINHOLE | {"dist": LENS[:3]}, "'dist' is not 4 or 5"),
        (PINHOLE | {"dist": LENS, "k": [0.2]}, "'dist' and 'k' say different things"),
        (PINHOLE | {"t": POSITION}, "'t' and 'T' say different things"),
        (PINHOLE | {"f": 35}, "'K' and 'f' say different things"),
        (PINHOLE | {"T": [0, 0, 1e300]}, "'T' is not 3 numbers"),
        (POSE | {"K": np.transpose(MATRIX)}, "Transpose"),
        (POSE | {"K": np.add(MATRIX, [[0, 90, 0], [0, 0, 0], [0, 0, 0]])}, "skew of 90"),
        (POSE | {"fx": 1000, "c": [500, 500]}, "only one of 'fx' and 'fy'"),
        ({"R": POSE["R"], "translation": POSITION, "K": MATRIX}, "has no 'T'. It has 'translation'"),
    ],
)
def test_a_camera_that_would_be_misread_is_refused(fields, message, read):
    with pytest.raises(InputError, match=f"cameras.json, camera left: .*{message}"):
        read(fields)


def test_any_other_key_is_reported(read):
    with pytest.warns(RallyflowWarning, match=r"^cameras\.json: .*'panel', 'distance'"):
        read(PINHOLE | {"panel": 0, "distance": 5})
