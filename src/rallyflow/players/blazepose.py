"""Run BlazePose's landmark model: square crops in, one person's landmarks out for each.

It runs in floating point. Quantised to 8 bits it is three times as fast, but its joints move by 6 of 256 pixels.
"""

from pathlib import Path

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from scipy.special import expit

from rallyflow.players.clothes import colours_at_joints
from rallyflow.players.landmarks import Crop, Landmarks
from rallyflow.players.weights import MODEL_FILE, check_weights
from rallyflow.skeletons.keypoint_names import BLAZEPOSE33, MIRRORED
from rallyflow.video.frame import Frame

INPUT_SIDE = 256
"""The side of the pose model's square input, in pixels."""
OUTPUTS = ("Identity", "Identity_1", "Identity_3", "Identity_4")
"""BlazePose's output names for its landmarks, presence, heat maps and 3D joints. Its segmentation is not computed."""
VALUES_PER_LANDMARK = 5
"""The pose model's values for each landmark: x, y and z, then the logits of being visible and of being in the crop."""
EDGE_MARGIN = 0.03
"""The distance from the picture's edge, in crop sides, within which a joint's visibility fades: limbs fold in there."""
PEAK_WINDOW = np.arange(-3, 4)
"""The offsets, in cells of a joint's heat map, around its regressed position at which the peak is sought."""
MIN_PEAK = 0.5
"""The heat map value from which a peak places a joint better than the regression does."""


class BlazePose:
    """BlazePose's landmark model, loaded from the folder `weights`."""

    def __init__(self, weights: Path) -> None:
        check_weights(weights)
        model = _without_segmentation((weights / MODEL_FILE).read_bytes())
        self._interpreter = Interpreter(model_content=model, num_threads=1)
        self._interpreter.allocate_tensors()
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def predict(self, frame: Frame, crop: Crop) -> Landmarks:
        """Run the pose model on a crop of a frame, and return the person's joints."""
        axes = crop.axes * crop.side / INPUT_SIDE
        origin = crop.centre - axes.sum(axis=1) * (INPUT_SIDE - 1) / 2
        patch, occluded = _cut_patch(frame, crop, to_image=np.column_stack([axes, origin]))
        regressed, presence, heat_maps, world = self._infer(patch)

        regressed = regressed.reshape(-1, VALUES_PER_LANDMARK)[: len(BLAZEPOSE33)]
        in_patch, heat = _refine(regressed[:, :2], heat_maps)
        columns, rows = in_patch.clip(0, INPUT_SIDE - 1).astype(int).T
        heat[occluded[rows, columns] > 0] = 0

        order = MIRRORED if crop.mirrored else np.arange(len(BLAZEPOSE33))
        points = (in_patch[order] - 0.5) @ axes.T + origin  # The model counts from a pixel's corner, OpenCV its centre.
        world = world.reshape(-1, 3)[order]
        world[:, :2] = world[:, :2] @ crop.axes.T
        to_edge = np.minimum(points, frame.size - points).min(axis=1)
        visibility = expit(regressed[order, 3:].min(axis=1))
        return Landmarks(
            points=points,
            visibility=visibility * (to_edge / (EDGE_MARGIN * crop.side)).clip(0, 1),
            heat=heat[order],
            in_frame=to_edge > 0,
            world=world,
            presence=float(presence[0]),
            colours=colours_at_joints(patch, in_patch - 0.5),
        )

    def _infer(self, patch: np.ndarray) -> list[np.ndarray]:
        """Run the pose model on a patch, and return its OUTPUTS."""
        self._interpreter.set_tensor(0, patch[None] * np.float32(1 / 255))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


def _cut_patch(frame: Frame, crop: Crop, to_image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pose model's input for a crop, with nearer people filled with the mean colour, and the mask of those."""
    from_corners = np.column_stack([to_image[:, :2], to_image @ (-0.5, -0.5, 1) + 0.5])
    [patch] = frame.patches(from_corners[None], (INPUT_SIDE, INPUT_SIDE))
    occluded = np.zeros((INPUT_SIDE, INPUT_SIDE), np.uint8)
    for occluder in crop.occluders:
        occluder.draw_silhouette(occluded, cv2.invertAffineTransform(to_image), 1)
    if crop.occluders:
        patch[occluded > 0] = cv2.mean(patch, 1 - occluded)[:3]
    return patch, occluded


def _refine(points: np.ndarray, heat_maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(joints, 2) joints moved to the soft-argmax of their heat maps, where the peak is high, and (joints,) peaks."""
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
    """The pose model without the operators that only its segmentation mask needs, which work at full resolution."""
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
