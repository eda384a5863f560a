"""Run the small network that says whether an image patch shows the ball, and where.

It is defined in `training.ball.network`. Its ONNX graph holds no weights, so that a user's run as the packaged ones do.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from rallyflow.errors import InputError
from rallyflow.files import read_arrays
from rallyflow.inference import open_session

GRAPH = Path(__file__).parent / "weights" / "detector.onnx"
PACKAGED_WEIGHTS = Path(__file__).parent / "weights" / "detector.npz"


class BallNetwork:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.label_offset = weights["label_offset"]
        """(2,) the mean offset from the ball to where the training labels put it, in pixels at 720p."""
        layers = {name: array for name, array in weights.items() if array.ndim and name != "label_offset"}
        self._session = open_session(GRAPH, layers)

    def __call__(self, patches: np.ndarray, reduction: np.ndarray) -> list[np.ndarray]:
        """The logit, offset, blur and log error of `training.ball.network.Prediction`, for a batch of patches."""
        return list(self._session.run(None, {"patches": patches, "reduction": reduction}))


def read_weights(path: Path = PACKAGED_WEIGHTS) -> dict[str, np.ndarray]:
    """The arrays of a file of ball weights. One that does not fit the network is refused."""
    cure = "Make it with `rallyflow train ball`, or remove the weights setting."
    cause = "is truncated, or is not a file of ball weights" if path.exists() else "there is no such weights file"
    try:
        weights, packaged = read_arrays(path), read_arrays(PACKAGED_WEIGHTS)
    except InputError as error:
        raise InputError(f"{path}: {cause}. {cure}") from error
    shapes = {name: array.shape for name, array in weights.items() if array.dtype.kind in "fi"}
    if len(shapes) < len(weights) or shapes != {name: array.shape for name, array in packaged.items()}:
        raise InputError(f"{path}: {cause}. {cure}")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{path}: holds weights that are not numbers. {cure}")
    return {name: array.astype(packaged[name].dtype) for name, array in weights.items()}
