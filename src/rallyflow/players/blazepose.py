"""BlazePose's landmark model: one square crop in, one person's joints out."""

import threading
from pathlib import Path

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from scipy.special import expit

from rallyflow.players.body import Body, Crop
from rallyflow.players.clothes import sample_colours
from rallyflow.players.weights import MODEL_FILE, check_weights
from rallyflow.skeletons.keypoints import JOINTS, MIRRORED

INPUT_SIDE = 256
EDGE = 0.03
"""Of a crop's side. The model tucks a limb that leaves the picture in at its edge, so joints there are doubted."""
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
        axes = crop.axes * crop.side / INPUT_SIDE
        to_image = np.column_stack([axes, crop.centre - axes.sum(axis=1) * (INPUT_SIDE - 1) / 2])
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if crop.side < INPUT_SIDE / 2 else cv2.INTER_LINEAR)
        patch = cv2.warpAffine(image, to_image, (INPUT_SIDE, INPUT_SIDE), flags=flags)
        hidden = np.zeros((INPUT_SIDE, INPUT_SIDE), np.uint8)
        for nearer in crop.behind:
            nearer.paint(hidden, cv2.invertAffineTransform(to_image), (1,))
        if crop.behind:
            patch[hidden > 0] = cv2.mean(patch, 1 - hidden)[:3]
        landmarks, presence, heat_maps, world = self._infer(patch)
        landmarks = landmarks.reshape(-1, 5)[:JOINTS]
        points, heat = _refine(landmarks[:, :2], heat_maps)
        columns, rows = points.clip(0, INPUT_SIDE - 1).astype(int).T
        heat[hidden[rows, columns] > 0] = 0
        order = MIRRORED if crop.mirrored else np.arange(JOINTS)
        points, world = (points[order] - 0.5) @ axes.T + to_image[:, 2], world.reshape(-1, 3)[order]
        world[:, :2] = world[:, :2] @ crop.axes.T
        inset = np.minimum(points, image.shape[1::-1] - points).min(axis=1)
        return Body(
            points=points,
            visibility=expit(landmarks[order, 3:].min(axis=1)) * (inset / (EDGE * crop.side)).clip(0, 1),
            heat=heat[order],
            in_frame=inset > 0,
            world=world,
            presence=float(presence[0]),
            colours=sample_colours(image, points),
        )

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
    heat = expit(heat_maps[rows.clip(0, cells - 1), columns.clip(0, cells - 1), joints]) * inside
    peaks, total = heat.max(axis=(1, 2)), heat.sum(axis=(1, 2)) + 1e-9
    centres = np.column_stack([(heat * axis).sum(axis=(1, 2)) / total for axis in (columns, rows)]) * stride
    return np.where(peaks[:, None] >= 0.5, centres, points), peaks
