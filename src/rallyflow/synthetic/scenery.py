"""Paint what stands still: the ground, the lines, the far wall and the net."""

import cv2
import numpy as np

from rallyflow.geometry.camera import NEAREST_DEPTH, Camera
from rallyflow.synthetic.figure import SUBPIXEL_BITS, Colour, fixed_point
from rallyflow.synthetic.rally import BASELINE, DOUBLES_SIDELINE, FENCE, NET_HEIGHT, SERVICE_LINE, SINGLES_SIDELINE

SKY, SURROUND, COURT, WHITE = (168, 196, 224), (78, 124, 92), (58, 94, 150), (238, 238, 235)
WALL, STANDS, MESH = (26, 58, 48), (84, 88, 98), (25, 28, 32)
LINE_WIDTH = 0.06
POST = DOUBLES_SIDELINE + 0.914
GRAIN = 3.0
"""Grey levels of fixed texture, by which a camera's movement can be followed."""


def paint_court(camera: Camera) -> np.ndarray:
    """(height, width, 3) bytes: everything but the net."""
    image = np.full((camera.height, camera.width, 3), SKY, np.uint8)
    _fill(image, camera, _level(-60, 60, -60, FENCE), SURROUND)
    _fill(image, camera, _level(-DOUBLES_SIDELINE, DOUBLES_SIDELINE, -BASELINE, BASELINE), COURT)
    _fill(image, camera, _upright(-60, 60, FENCE, 0, 9), STANDS)
    _fill(image, camera, _upright(-60, 60, FENCE, 0, 2.6), WALL)
    for x in np.arange(-20, 20, 5.0):
        _fill(image, camera, _upright(x + 1.4, x + 3.6, FENCE, 1.6, 2.1), (130, 160, 148))
    half = LINE_WIDTH / 2
    for sign in (-1, 1):
        for x, length in ((DOUBLES_SIDELINE, BASELINE), (SINGLES_SIDELINE, BASELINE), (0, SERVICE_LINE)):
            _fill(image, camera, _level(sign * x - half, sign * x + half, -length, length), WHITE)
        for y, width in ((BASELINE, DOUBLES_SIDELINE), (SERVICE_LINE, SINGLES_SIDELINE)):
            _fill(image, camera, _level(-width, width, sign * y - half, sign * y + half), WHITE)
    coarse = np.random.default_rng(0).normal(0, GRAIN, (180, round(180 * camera.width / camera.height)))
    grain = cv2.resize(coarse.astype(np.float32), (camera.width, camera.height), interpolation=cv2.INTER_CUBIC)
    return (image + grain[..., None]).clip(0, 255).astype(np.uint8)


def paint_net(image: np.ndarray, camera: Camera) -> None:
    """The net, through which what is already painted shows."""
    outline = _outline(camera, _upright(-POST, POST, 0, 0, NET_HEIGHT))
    if len(outline):
        top, bottom = np.clip([outline[:, 1].min() - 2, outline[:, 1].max() + 2], 0, camera.height).astype(int)
        behind = image[top:bottom].copy()
        _fill(image, camera, _upright(-POST, POST, 0, 0, NET_HEIGHT), MESH)
        if bottom > top:
            image[top:bottom] = cv2.addWeighted(image[top:bottom], 0.35, behind, 0.65, 0)
    _fill(image, camera, _upright(-POST, POST, 0, NET_HEIGHT - 0.05, NET_HEIGHT), WHITE)
    for x in (-POST, POST):
        _fill(image, camera, _upright(x - 0.05, x + 0.05, 0, 0, NET_HEIGHT + 0.1), MESH)


def _level(left: float, right: float, near: float, far: float) -> np.ndarray:
    return np.array([[left, near, 0], [right, near, 0], [right, far, 0], [left, far, 0]])


def _upright(left: float, right: float, y: float, low: float, high: float) -> np.ndarray:
    return np.array([[left, y, low], [right, y, low], [right, y, high], [left, y, high]])


def _fill(image: np.ndarray, camera: Camera, corners: np.ndarray, colour: Colour) -> None:
    outline = _outline(camera, corners)
    if len(outline):
        cv2.fillConvexPoly(image, fixed_point(outline), colour, cv2.LINE_AA, SUBPIXEL_BITS)


def _outline(camera: Camera, corners: np.ndarray) -> np.ndarray:
    """The pixels of a convex polygon, cut down to the part that lies in front of the lens and near the picture."""
    right, down, forward = camera.rotation
    reach = 2 * max(camera.width, camera.height) / camera.focal[0]
    planes = [(forward, 2 * NEAREST_DEPTH), *((reach * forward + side, 0.0) for side in (right, -right, down, -down))]
    for normal, least in planes:
        inside = (corners - camera.position) @ normal - least
        kept = []
        for end in range(len(corners)):
            start = end - 1
            if inside[start] * inside[end] < 0:
                share = inside[start] / (inside[start] - inside[end])
                kept.append(corners[start] + share * (corners[end] - corners[start]))
            if inside[end] >= 0:
                kept.append(corners[end])
        corners = np.array(kept).reshape(-1, 3)
    return camera.project(corners)
