"""Render a synthetic video's static scene: the ground, the court's lines, the far wall and the net."""

import cv2
import numpy as np

from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.figure import SUBPIXEL_BITS, Colour, fixed_point
from rallyflow.synthetic.rally import FENCE_M
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH, NET_HEIGHT, NET_POST, SERVICE_LINE

SKY = (168, 196, 224)
SURROUND = (78, 124, 92)
COURT = (58, 94, 150)
WHITE = (238, 238, 235)
WALL = (26, 58, 48)
ADVERT = (130, 160, 148)
STANDS = (84, 88, 98)
MESH = (25, 28, 32)
MESH_OPACITY = 0.35
"""The opacity of the net's mesh in a synthetic video, from 0 to 1."""
LINE_WIDTH_M = 0.06
"""The width in metres of a rendered court's lines. The rules allow 5 cm, and 10 for a baseline."""
GROUND_M = 60
"""Metres that a rendered scene's ground and wall reach from the court's middle: past most pictures' edges."""
GRAIN = 3.0
"""Standard deviation in grey levels of a rendered scene's fixed texture, which lets camera motion be tracked."""


def paint_court(camera: Camera) -> np.ndarray:
    """Render the court and its surroundings, without the net, as (height, width, 3) RGB bytes."""
    singles = HALF_WIDTH["singles"]
    doubles = HALF_WIDTH["doubles"]
    image = np.full((camera.height, camera.width, 3), SKY, np.uint8)
    _fill(image, camera, _level_rectangle(-GROUND_M, GROUND_M, -GROUND_M, FENCE_M), SURROUND)
    _fill(image, camera, _level_rectangle(-doubles, doubles, -HALF_LENGTH, HALF_LENGTH), COURT)
    _fill(image, camera, _upright_rectangle(-GROUND_M, GROUND_M, FENCE_M, 0, 9), STANDS)
    _fill(image, camera, _upright_rectangle(-GROUND_M, GROUND_M, FENCE_M, 0, 2.6), WALL)
    for x in np.arange(-20, 20, 5.0):
        _fill(image, camera, _upright_rectangle(x + 1.4, x + 3.6, FENCE_M, 1.6, 2.1), ADVERT)
    half = LINE_WIDTH_M / 2
    for sign in (-1, 1):
        for x, length in ((doubles, HALF_LENGTH), (singles, HALF_LENGTH), (0, SERVICE_LINE)):
            _fill(image, camera, _level_rectangle(sign * x - half, sign * x + half, -length, length), WHITE)
        for y, width in ((HALF_LENGTH, doubles), (SERVICE_LINE, singles)):
            _fill(image, camera, _level_rectangle(-width, width, sign * y - half, sign * y + half), WHITE)
    coarse = np.random.default_rng(0).normal(0, GRAIN, (180, round(180 * camera.width / camera.height)))
    grain = cv2.resize(coarse.astype(np.float32), (camera.width, camera.height), interpolation=cv2.INTER_CUBIC)
    return (image + grain[..., None]).clip(0, 255).astype(np.uint8)


def paint_net(image: np.ndarray, camera: Camera) -> None:
    """Render the half-transparent net, with its tape and posts, over what the image already shows."""
    outline = _outline(camera, _upright_rectangle(-NET_POST, NET_POST, 0, 0, NET_HEIGHT))
    if len(outline):
        top, bottom = np.clip([outline[:, 1].min() - 2, outline[:, 1].max() + 2], 0, camera.height).astype(int)
        behind = image[top:bottom].copy()
        _fill(image, camera, _upright_rectangle(-NET_POST, NET_POST, 0, 0, NET_HEIGHT), MESH)
        if bottom > top:
            image[top:bottom] = cv2.addWeighted(image[top:bottom], MESH_OPACITY, behind, 1 - MESH_OPACITY, 0)
    _fill(image, camera, _upright_rectangle(-NET_POST, NET_POST, 0, NET_HEIGHT - 0.05, NET_HEIGHT), WHITE)
    for x in (-NET_POST, NET_POST):
        _fill(image, camera, _upright_rectangle(x - 0.05, x + 0.05, 0, 0, NET_HEIGHT + 0.1), MESH)


def _level_rectangle(left: float, right: float, near: float, far: float) -> np.ndarray:
    return np.array([[left, near, 0], [right, near, 0], [right, far, 0], [left, far, 0]])


def _upright_rectangle(left: float, right: float, y: float, low: float, high: float) -> np.ndarray:
    return np.array([[left, y, low], [right, y, low], [right, y, high], [left, y, high]])


def _fill(image: np.ndarray, camera: Camera, corners: np.ndarray, colour: Colour) -> None:
    outline = _outline(camera, corners)
    if len(outline):
        cv2.fillConvexPoly(image, fixed_point(outline), colour, cv2.LINE_AA, SUBPIXEL_BITS)


def _outline(camera: Camera, corners: np.ndarray) -> np.ndarray:
    """The pixel outline of a convex 3D polygon, clipped to the part in front of the camera and near its picture."""
    right, down, forward = camera.rotation
    reach = 2 * max(camera.width, camera.height) / camera.focal[0]
    planes = [(forward, 2 * camera.nearest_depth)]
    planes += [(reach * forward + side, 0.0) for side in (right, -right, down, -down)]
    # Sutherland and Hodgman's clipping, by one plane after another.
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
