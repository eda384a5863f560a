"""People without their background, to paste into other scenes: real ones from pictures, and rendered figures."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from scipy.special import expit

from rallyflow.geometry.boxes import centres, heights, overlap
from rallyflow.geometry.camera import Camera
from rallyflow.players.blazepose import INPUT_SIDE, VALUES_PER_LANDMARK
from rallyflow.players.weights import MODEL_FILE
from rallyflow.skeletons.keypoint_names import ANKLES, HIPS
from rallyflow.synthetic.figure import Colour, Kit, paint_figure
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.training.people.pictures import Picture

MIN_SCORE = 0.95
"""The least probability that DETR gives a person for them to be cut out and pasted into training patches."""
MIN_HEIGHT = 40
"""The least height in pixels of a person who is cut out of a picture. A smaller one's outline is too rough."""
CROP_SIDE = 1.35
"""The side of the pose model's crop, in lengths of the longer side of a person's box."""
MIN_AGREEMENT = 0.7
"""The intersection over union that the box of a person's mask must have with DETR's."""
OUTPUTS = ("Identity", "Identity_2")
"""The pose model's names for its landmarks, and for the logits of its segmentation mask."""
MIN_LEGS = 0.3
"""The least share of a cut-out person's box height between hips and lower ankle. Somebody who sits has less."""
FIGURES_A_RALLY = 25
SKINS = np.array([(250, 205, 180), (80, 50, 38)])
"""The lightest and the darkest skin colour of a rendered figure, in RGB."""


def real_cutouts(pictures: list[Picture], weights: Path) -> Iterator[np.ndarray]:
    """RGBA cut-outs of whole people, by the pose model's mask where it agrees with DETR's box. Each fills its box."""
    model = Interpreter(str(weights / MODEL_FILE), num_threads=1)
    model.allocate_tensors()
    indices = {each["name"]: each["index"] for each in model.get_output_details()}
    for picture in pictures:
        people = picture.people
        for box in people[(people[:, 4] >= MIN_SCORE) & (heights(people) >= MIN_HEIGHT), :4]:
            scale = INPUT_SIDE / (CROP_SIDE * (box[2:] - box[:2]).max())
            shift = INPUT_SIDE / 2 - scale * centres(box)
            patch = cv2.warpAffine(picture.image, np.column_stack([scale * np.eye(2), shift]), (INPUT_SIDE,) * 2)
            model.set_tensor(0, patch[None] / np.float32(255))
            model.invoke()
            landmarks, mask = (model.get_tensor(indices[name])[0] for name in OUTPUTS)
            cutout = np.dstack([patch, (255 * expit(mask)).astype(np.uint8)])
            in_patch, down = scale * box + np.tile(shift, 2), landmarks[1::VALUES_PER_LANDMARK]
            is_whole = down[HIPS].mean() + MIN_LEGS * heights(in_patch) < down[ANKLES].max() < in_patch[3]
            if is_whole and overlap(_box(cutout), in_patch) >= MIN_AGREEMENT:
                yield _trimmed(cutout)


def rendered_cutouts(count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """RGBA figures in the poses of simulated rallies, in any clothes and from any side. Each fills its box."""
    for number in range(count):
        if number % FIGURES_A_RALLY == 0:
            film = Film(simulate_rally(int(rng.integers(2**31)), 6), broadcast_camera())
        joints = film.players[number % 2].joints(rng.uniform(0, film.rally.duration))
        turn, middle = rng.uniform(0, 2 * np.pi), joints["left_hip"] + (0, 0, 0.3)
        position = middle + 15 * np.array([np.cos(turn), np.sin(turn), rng.uniform(0, 0.5)])
        camera = Camera.looking_at(position, middle, 4.5, INPUT_SIDE, INPUT_SIDE)
        kit, backings = _random_kit(rng), [np.full((INPUT_SIDE, INPUT_SIDE, 3), level, np.uint8) for level in (0, 255)]
        for backing in backings:
            paint_figure(backing, joints, kit, camera)
        opacity = 255 - cv2.absdiff(*backings).max(axis=2)
        colours = (backings[0] * (255 / np.maximum(opacity, 1)[..., None])).clip(0, 255).astype(np.uint8)
        body = camera.project(np.array([joint for name, joint in joints.items() if name != "racket"]))
        margin = 0.1 * camera.pixels_per_metre(middle)
        left, top, right, bottom = np.concatenate([body.min(0) - margin, body.max(0) + margin]).clip(0).astype(int)
        yield _trimmed(np.dstack([colours, opacity])[top:bottom, left:right])


def _random_kit(rng: np.random.Generator) -> Kit:
    def cloth() -> Colour:
        red, green, blue = np.interp(rng.uniform(-0.3, 1.3, rng.choice([1, 3])), (0, 1), (15, 245)) * np.ones(3)
        return round(red), round(green), round(blue)

    red, green, blue = np.average(SKINS, axis=0, weights=rng.dirichlet([2, 1])).astype(int).tolist()
    shorts = cloth()
    is_tracksuit = rng.random() < 0.25
    return Kit(shirt=cloth(), shorts=shorts, skin=shorts if is_tracksuit else (red, green, blue), shoes=cloth())


def _box(cutout: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(cutout[..., 3] // 128)
    return np.array([left, top, left + width, top + height])


def _trimmed(cutout: np.ndarray) -> np.ndarray:
    left, top, right, bottom = _box(cutout)
    return cutout[top:bottom, left:right].copy()
