"""BlazePose's landmark model: one square crop in, one person's joints out."""

import threading
from pathlib import Path

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from rallyflow.players.body import JOINTS, Body, Crop, sample_colours
from rallyflow.players.weights import MODEL_FILE, check_weights

INPUT_SIDE = 256
_OUTPUTS = ("Identity", "Identity_1", "Identity_3", "Identity_4")
"""Landmarks, presence, heat maps and 3D joints. The fifth output, a segmentation mask, is not computed."""
_HEAT_WINDOW = np.arange(-3, 4)
"""Heat map cells around a regressed joint in which its peak is sought."""


class BlazePose:
    """Safe to call from several threads: each gets an interpreter of its own."""

    def __init__(self, weights: Path) -> None:
        check_weights(weights)
        self._model = _keep_outputs((weights / MODEL_FILE).read_bytes())
        self._local = threading.local()

    def read(self, image: np.ndarray, crop: Crop) -> Body:
        zoom = crop.side / INPUT_SIDE
        corner = crop.centre - zoom * (INPUT_SIDE - 1) / 2
        to_image = np.column_stack([zoom * np.eye(2), corner])
        patch = cv2.warpAffine(image, to_image, (INPUT_SIDE, INPUT_SIDE), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
        landmarks, presence, heat_maps, world = self._infer(patch)
        landmarks = landmarks.reshape(-1, 5)[:JOINTS]
        points, heat = _refine(landmarks[:, :2], heat_maps)
        points = corner + zoom * (points - 0.5)
        visibility = _sigmoid(landmarks[:, 3:].min(axis=1))
        in_frame = ((points >= 0) & (points < image.shape[1::-1])).all(axis=1)
        colours = sample_colours(image, points)
        return Body(points, visibility, heat, in_frame, world.reshape(-1, 3)[:JOINTS], float(presence[0]), colours)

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
