"""Run BlazePose's landmark model: square crops in, one person's landmarks out for each."""

import threading
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from scipy.special import expit

from rallyflow.players.landmarks import Crop, Landmarks, clothes_colours
from rallyflow.players.weights import MODEL_FILE, check_weights
from rallyflow.skeletons.keypoint_names import BLAZEPOSE33, MIRRORED

INPUT_SIDE = 256
"""Pixels of the model's square input."""
OUTPUTS = ("Identity", "Identity_1", "Identity_3", "Identity_4")
"""The model's names for its landmarks, presence, heat maps and 3D joints. Its segmentation mask is not computed."""
VALUES_PER_LANDMARK = 5
"""x, y and z, then the logits of being visible and of being in the crop."""
EDGE_MARGIN = 0.03
"""Crop sides from the picture's edge within which visibility fades: the model folds a limb in where it leaves."""
PEAK_WINDOW = np.arange(-3, 4)
"""Heat map cells around a regressed joint in which its peak is sought."""
MIN_PEAK = 0.5
"""The heat from which a peak places a joint better than the regression does."""


class BlazePose:
    """The pose model in the folder `weights`. With a `pool` of threads, a frame's crops are run side by side."""

    def __init__(self, weights: Path, pool: Executor | None = None) -> None:
        check_weights(weights)
        self._model = _without_segmentation((weights / MODEL_FILE).read_bytes())
        self._pool = pool
        self._thread = threading.local()

    def predict(self, image: np.ndarray, crops: list[Crop]) -> list[Landmarks]:
        """The landmarks in each crop of an RGB image."""
        predict_one = partial(self._predict_one, image)
        return list(self._pool.map(predict_one, crops) if self._pool else map(predict_one, crops))

    def _predict_one(self, image: np.ndarray, crop: Crop) -> Landmarks:
        axes = crop.axes * crop.side / INPUT_SIDE
        origin = crop.centre - axes.sum(axis=1) * (INPUT_SIDE - 1) / 2
        patch, occluded = _cut_patch(image, crop, to_image=np.column_stack([axes, origin]))
        regressed, presence, heat_maps, world = self._infer(patch)

        regressed = regressed.reshape(-1, VALUES_PER_LANDMARK)[: len(BLAZEPOSE33)]
        in_patch, heat = _refine(regressed[:, :2], heat_maps)
        columns, rows = in_patch.clip(0, INPUT_SIDE - 1).astype(int).T
        heat[occluded[rows, columns] > 0] = 0

        order = MIRRORED if crop.mirrored else np.arange(len(BLAZEPOSE33))
        points = (in_patch[order] - 0.5) @ axes.T + origin  # The model counts from a pixel's corner, OpenCV its centre.
        world = world.reshape(-1, 3)[order]
        world[:, :2] = world[:, :2] @ crop.axes.T
        to_edge = np.minimum(points, image.shape[1::-1] - points).min(axis=1)
        visibility = expit(regressed[order, 3:].min(axis=1))
        return Landmarks(
            points=points,
            visibility=visibility * (to_edge / (EDGE_MARGIN * crop.side)).clip(0, 1),
            heat=heat[order],
            in_frame=to_edge > 0,
            world=world,
            presence=float(presence[0]),
            colours=clothes_colours(image, points),
        )

    def _infer(self, patch: np.ndarray) -> list[np.ndarray]:
        """The model's OUTPUTS. An interpreter is not thread-safe, so each thread has its own."""
        if not hasattr(self._thread, "interpreter"):
            self._thread.interpreter = Interpreter(model_content=self._model, num_threads=1)
            self._thread.interpreter.allocate_tensors()
            self._thread.outputs = [output["index"] for output in self._thread.interpreter.get_output_details()]
        interpreter = self._thread.interpreter
        interpreter.set_tensor(0, patch[None] * np.float32(1 / 255))
        interpreter.invoke()
        return [interpreter.get_tensor(index)[0] for index in self._thread.outputs]


def _cut_patch(image: np.ndarray, crop: Crop, to_image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The model's input, with the crop's occluders filled with the mean colour, and the mask of those pixels."""
    interpolation = cv2.INTER_CUBIC if crop.side < INPUT_SIDE / 2 else cv2.INTER_LINEAR
    patch = cv2.warpAffine(image, to_image, (INPUT_SIDE, INPUT_SIDE), flags=cv2.WARP_INVERSE_MAP | interpolation)
    occluded = np.zeros((INPUT_SIDE, INPUT_SIDE), np.uint8)
    for occluder in crop.occluders:
        occluder.draw_silhouette(occluded, cv2.invertAffineTransform(to_image), 1)
    if crop.occluders:
        patch[occluded > 0] = cv2.mean(patch, 1 - occluded)[:3]
    return patch, occluded


def _refine(points: np.ndarray, heat_maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(joints, 2) points moved to the soft-argmax of the heat around them, where it is enough, and (joints,) peaks."""
    cells = len(heat_maps)
    stride = INPUT_SIDE / cells
    cell = (points // stride).astype(int)
    columns = cell[:, 0, None, None] + PEAK_WINDOW[None, :]
    rows = cell[:, 1, None, None] + PEAK_WINDOW[:, None]
    joints = np.arange(len(points))[:, None, None]
    inside = (columns >= 0) & (columns < cells) & (rows >= 0) & (rows < cells)
    heat = expit(heat_maps[rows.clip(0, cells - 1), columns.clip(0, cells - 1), joints]) * inside

    total = heat.sum(axis=(1, 2)) + 1e-9
    centres = np.column_stack([(heat * axis).sum(axis=(1, 2)) / total for axis in (columns, rows)]) * stride
    peaks = heat.max(axis=(1, 2))
    return np.where(peaks[:, None] >= MIN_PEAK, centres, points), peaks


def _without_segmentation(content: bytes) -> bytes:
    """The model without the operators that only the segmentation mask needs, which work at full resolution."""
    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    by_name = {graph.tensors[index].name.decode(): index for index in graph.outputs}
    graph.outputs = [by_name[name] for name in OUTPUTS]
    needed = set(graph.outputs)
    kept = []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators = kept[::-1]
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
