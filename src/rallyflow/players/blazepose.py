"""BlazePose's landmark model: one square crop in, one person's joints out."""

import threading
from dataclasses import dataclass
from pathlib import Path

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from rallyflow.players.weights import MODEL_FILE, check_weights

INPUT_SIDE = 256
JOINTS = 33
COCO_JOINTS = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]
"""Where COCO's 17 keypoints are among BlazePose's joints."""
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = [11, 12], [13, 14], [15, 16], [23, 24], [25, 26], [27, 28]
CROP_MARGIN = 1.25
"""The model was trained on crops this much wider than the circle that holds the body."""
_OUTPUTS = ("Identity", "Identity_1", "Identity_3", "Identity_4")
"""Landmarks, presence, heat maps and 3D joints. The fifth output, a segmentation mask, is not computed."""
_HEAT_WINDOW = np.arange(-3, 4)
"""Heat map cells around a regressed joint in which its peak is sought."""


@dataclass(frozen=True)
class Crop:
    """A square of the frame, centred on the hips, in pixels."""

    centre: np.ndarray
    side: float
    lean: float = 0.0
    """Radians clockwise from upright."""

    def to_frame(self) -> np.ndarray:
        """The (2, 3) affine map from the model's input to the frame, between pixel centres."""
        cos, sin = np.cos(self.lean), np.sin(self.lean)
        linear = np.array([[cos, -sin], [sin, cos]]) * self.side / INPUT_SIDE
        return np.column_stack([linear, self.centre - linear.sum(axis=1) * (INPUT_SIDE - 1) / 2])


@dataclass(frozen=True)
class Body:
    """What the model read in a crop. It answers for any crop, so `presence` and `heat` say whether to believe it."""

    points: np.ndarray
    """(33, 2) pixels."""
    visibility: np.ndarray
    """(33,) the model's belief that a joint is in the crop and not hidden."""
    heat: np.ndarray
    """(33,) the peak of a joint's heat map beside it: the evidence in the picture, as against the model's prior."""
    world: np.ndarray
    """(33, 3) metres from the hips' middle."""
    presence: float
    crop: Crop
    """The crop that fits this body, in which to read it next."""


class BlazePose:
    """Safe to call from several threads: each gets an interpreter of its own."""

    def __init__(self, weights: Path) -> None:
        check_weights(weights)
        self._model = _keep_outputs((weights / MODEL_FILE).read_bytes())
        self._local = threading.local()

    def read(self, image: np.ndarray, crop: Crop) -> Body:
        landmarks, presence, heat_maps, world = self._infer(_cut_out(image, crop))
        landmarks = landmarks.reshape(-1, 5)
        points, heat = _refine(landmarks[:, :2], heat_maps)
        to_frame = crop.to_frame()
        points = (points - 0.5) @ to_frame[:, :2].T + to_frame[:, 2]
        world = world.reshape(-1, 3)[:JOINTS]
        world[:, :2] = world[:, :2] @ to_frame[:, :2].T * (INPUT_SIDE / crop.side)
        hips, rim = points[JOINTS], points[JOINTS + 1]  # Two extra landmarks give the body's circle and its lean.
        up = rim - hips
        fitted = Crop(hips, max(2 * CROP_MARGIN * float(np.hypot(*up)), 1.0), float(np.arctan2(up[0], -up[1])))
        visibility = _sigmoid(landmarks[:JOINTS, 3:].min(axis=1))
        return Body(points[:JOINTS], visibility, heat[:JOINTS], world, float(presence[0]), fitted)

    def _infer(self, patch: np.ndarray) -> list[np.ndarray]:
        if not hasattr(self._local, "interpreter"):
            self._local.interpreter = Interpreter(model_content=self._model, num_threads=1)
            self._local.interpreter.allocate_tensors()
            self._local.outputs = [output["index"] for output in self._local.interpreter.get_output_details()]
        interpreter = self._local.interpreter
        interpreter.set_tensor(0, patch[None] * np.float32(1 / 255))
        interpreter.invoke()
        return [interpreter.get_tensor(index)[0] for index in self._local.outputs]


def _keep_outputs(content: bytes) -> bytes:
    """The model without the operators that only the segmentation mask needs, which work at full resolution."""
    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    by_name = {graph.tensors[index].name.decode(): index for index in graph.outputs}
    graph.outputs = [by_name[name] for name in _OUTPUTS]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators = kept[::-1]
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _cut_out(image: np.ndarray, crop: Crop) -> np.ndarray:
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    return cv2.warpAffine(image, crop.to_frame(), (INPUT_SIDE, INPUT_SIDE), flags=flags)


def _refine(points: np.ndarray, heat_maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move each regressed joint to the centre of the heat around it, where there is enough, and give that peak."""
    cells = len(heat_maps)
    stride = INPUT_SIDE / cells
    columns, rows = (points.T // stride).astype(int)[:, :, None] + _HEAT_WINDOW
    columns, rows = columns[:, None, :], rows[:, :, None]
    inside = (columns >= 0) & (columns < cells) & (rows >= 0) & (rows < cells)
    joints = np.arange(len(points))[:, None, None]
    heat = _sigmoid(heat_maps[rows.clip(0, cells - 1), columns.clip(0, cells - 1), joints]) * inside
    peaks, total = heat.max(axis=(1, 2)), heat.sum(axis=(1, 2)) + 1e-9
    centres = np.column_stack([(heat * axis).sum(axis=(1, 2)) / total for axis in (columns, rows)]) * stride
    return np.where(peaks[:, None] >= 0.5, centres, points), peaks


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
