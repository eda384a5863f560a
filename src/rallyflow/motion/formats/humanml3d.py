"""HumanML3D's 263 features of a frame (Guo et al., 2022), in which text-to-motion models give their output."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError

FEATURES = 263
FPS = 20.0
"""The frame rate of the HumanML3D data set."""
TURN = 0
"""The index of HumanML3D's feature of root rotation: half the radians turned about Y before the next frame."""
STEP = [1, 2]
"""The indices of HumanML3D's features of the pelvis's step along X and Z to the next frame, in its heading."""
HEIGHT = 3
"""The index of HumanML3D's feature of the pelvis's height along Y, in metres."""
JOINTS = slice(4, 67)
"""The slice of HumanML3D's features with SMPL's joints 1 to 21, in metres from the floor under the pelvis."""
CONTACTS = slice(259, 263)
"""The slice of HumanML3D's features of foot contact: 1 where a heel or toe is still, and else 0."""
CONTACT_TOLERANCE = 0.3
"""The largest median distance of HumanML3D's contact features from 0 or 1. More shows standardised features."""


def joints_from_features(path: Path, features: np.ndarray) -> np.ndarray:
    """(frames, 22, 3) SMPL's joints in metres with Y up, from HumanML3D's (frames, 263) features."""
    if not (is_finite := np.isfinite(features[:, : JOINTS.stop]).all(axis=1)).all():
        raise InputError(f"{path}: frame {is_finite.argmin()} has a feature that is not a number. Generate it again.")
    if np.median(np.abs(np.abs(features[:, CONTACTS] - 0.5) - 0.5)) > CONTACT_TOLERANCE:
        raise InputError(
            f"{path}: has HumanML3D's {FEATURES} features, but standardised: its foot contacts are not 0 or 1. "
            "Multiply them by the Std.npy that the model was trained with, and add its Mean.npy."
        )
    # A point on the floor is the complex number x + iz, so that a turn is a product.
    heading = np.exp(2j * np.r_[0, np.cumsum(features[:-1, TURN])])
    under_pelvis = np.cumsum(heading * np.r_[0, features[:-1, STEP] @ [1, 1j]])
    pelvis = features[:, HEIGHT, None, None] * [0, 1, 0]
    local = np.concatenate([pelvis, features[:, JOINTS].reshape(len(features), -1, 3)], axis=1)
    on_floor = under_pelvis[:, None] + heading[:, None] * (local @ [1, 0, 1j])
    return np.stack([on_floor.real, local[..., 1], on_floor.imag], axis=-1)
