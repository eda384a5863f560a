"""Render a synthetic player from 3D joints: shaded limbs in tennis clothes, lifelike enough for a pose model."""

from dataclasses import dataclass

import cv2
import numpy as np

from rallyflow.geometry.camera import Camera
from rallyflow.skeletons.joints import SIDES
from rallyflow.synthetic.athlete import Joints

Colour = tuple[int, int, int]
SUBPIXEL_BITS = 4
"""The fractional bits of OpenCV's `shift`: it draws to a sixteenth of a pixel, so that slow movement is smooth."""
RACKET_COLOUR = (40, 40, 48)
_ANGLES = 2 * np.pi * np.arange(16) / 16
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SHADES = ((1.0, 0.72), (0.75, 0.9), (0.4, 1.0))
"""The nested outlines, as (share of the radius, brightness), that shade a rendered limb so that it looks round."""


@dataclass(frozen=True)
class Kit:
    """The RGB colours of a rendered person's clothes and body."""

    shirt: Colour = (235, 235, 235)
    shorts: Colour = (30, 35, 60)
    skin: Colour = (214, 158, 124)
    hair: Colour = (45, 32, 25)
    shoes: Colour = (240, 240, 240)


@dataclass(frozen=True)
class _Part:
    """One rendered part of a synthetic person: the convex hull of some spheres, in metres, and its colour."""

    centres: list[np.ndarray]
    radii: list[float]
    colour: Colour


def paint_figure(image: np.ndarray, joints: Joints, kit: Kit, camera: Camera) -> None:
    """Render a person and a racket into an image, far parts first; nothing if any joint is behind the camera."""
    if np.isnan(camera.project(np.array(list(joints.values())))).any():
        return
    legs = [_leg(joints, side, kit) for side in SIDES]
    upper = [_trunk(joints, kit), _head(joints, kit, camera), *(_arm(joints, side, kit) for side in SIDES)]
    racket_first = _depth(joints["racket"], camera) > _depth(joints["right_shoulder"], camera)
    if racket_first:
        _paint_racket(image, joints, camera)
    for layer in (legs, upper):
        layer.sort(key=lambda group: -_depth(group[0].centres[0], camera))
    _paint_parts(image, [part for group in legs + upper for part in group], camera)
    if not racket_first:
        _paint_racket(image, joints, camera)


def fixed_point(pixels: np.ndarray) -> np.ndarray:
    """Pixel coordinates in the fixed point that OpenCV draws with `shift=SUBPIXEL_BITS`."""
    return np.round(np.clip(pixels, -3e4, 3e4) * 2**SUBPIXEL_BITS).astype(np.int32)


def _trunk(joints: Joints, kit: Kit) -> list[_Part]:
    hips, shoulders = ([joints[f"{side}_{name}"] for side in SIDES] for name in ("hip", "shoulder"))
    waist = [_between(hip, shoulder, 0.27) for hip, shoulder in zip(hips, shoulders, strict=True)]
    pelvis = _between(hips[0], hips[1], 0.5)
    chest = [_between(_between(shoulders[0], shoulders[1], share), pelvis, 0.1) for share in (0.1, 0.9)]
    waist = [_between(waist[0], waist[1], share) for share in (0.25, 0.75)]
    return [_Part(waist + hips, [0.09] * 4, kit.shorts), _Part(waist + chest, [0.095] * 4, kit.shirt)]


def _head(joints: Joints, kit: Kit, camera: Camera) -> list[_Part]:
    head = joints["head"]
    look = joints["nose"] - head
    neck = _between(_between(joints["left_shoulder"], joints["right_shoulder"], 0.5), head, 0.3)
    face = _Part([head + 0.15 * look, head + 0.3 * look - (0, 0, 0.05)], [0.082, 0.065], kit.skin)
    hair = _Part([head - 0.1 * look + (0, 0, 0.03)], [0.095], kit.hair)
    parts = [_Part([head, neck], [0.05, 0.055], kit.skin)]
    if look @ (camera.position - head) < 0:
        return [*parts, face, hair]
    across = np.cross(look, (0, 0, 0.33))
    eyes = [_Part([head + 0.85 * look + side * across + (0, 0, 0.03)], [0.011], kit.hair) for side in (-1, 1)]
    return [*parts, hair, face, *eyes]


def _leg(joints: Joints, side: str, kit: Kit) -> list[_Part]:
    hip, knee, ankle, toe = (joints[f"{side}_{name}"] for name in ("hip", "knee", "ankle", "toe"))
    return [
        _Part([ankle - (0, 0, 0.03), toe], [0.052, 0.042], kit.shoes),
        _Part([knee, _between(knee, ankle, 0.3), ankle], [0.052, 0.06, 0.034], kit.skin),
        _Part([_between(knee, ankle, 0.8), ankle], [0.04, 0.04], kit.shoes),
        _Part([hip, knee], [0.085, 0.056], kit.skin),
        _Part([hip, _between(hip, knee, 0.5)], [0.095, 0.088], kit.shorts),
    ]


def _arm(joints: Joints, side: str, kit: Kit) -> list[_Part]:
    shoulder, elbow, wrist = (joints[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist"))
    return [
        _Part([elbow, wrist], [0.042, 0.028], kit.skin),
        _Part([_between(elbow, wrist, 1.15)], [0.042], kit.skin),
        _Part([shoulder, elbow], [0.05, 0.04], kit.skin),
        _Part([shoulder, _between(shoulder, elbow, 0.4)], [0.06, 0.055], kit.shirt),
    ]


def _paint_parts(image: np.ndarray, parts: list[_Part], camera: Camera) -> None:
    centres = np.array([centre for part in parts for centre in part.centres])
    radii = camera.pixels_per_metre(centres) * [radius for part in parts for radius in part.radii]
    radii = np.maximum(radii - 0.4, 0.1)  # Smoothed edges widen a shape.
    rings = np.array([share * _CIRCLE - 0.4 * (1 - share) for share, _ in _SHADES])
    outlines = fixed_point(camera.project(centres)[:, None] + radii[:, None, None] * rings[:, None])
    ends = np.cumsum([len(part.radii) for part in parts])
    for part, end in zip(parts, ends, strict=True):
        for outline, (_, brightness) in zip(outlines[:, end - len(part.radii) : end], _SHADES, strict=True):
            colour = [brightness * channel for channel in part.colour]
            cv2.fillConvexPoly(image, cv2.convexHull(outline.reshape(-1, 2)), colour, cv2.LINE_AA, SUBPIXEL_BITS)


def _paint_racket(image: np.ndarray, joints: Joints, camera: Camera) -> None:
    wrist, spot = camera.project(np.array([joints["right_wrist"], joints["racket"]]))
    scale = float(camera.pixels_per_metre(joints["racket"]))
    along = (spot - wrist) / max(float(np.hypot(*(spot - wrist))), 1e-6) * scale
    rim = spot + _CIRCLE @ np.array([0.16 * along, 0.12 * along[::-1] * (1, -1)])
    lines = [fixed_point(rim), fixed_point(np.array([wrist, spot - 0.16 * along]))]
    cv2.polylines(image, lines, True, RACKET_COLOUR, max(round(0.02 * scale), 1), cv2.LINE_AA, SUBPIXEL_BITS)


def _between(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    return start + share * (end - start)


def _depth(point: np.ndarray, camera: Camera) -> float:
    """A point's horizontal distance from the camera, in metres."""
    return float(np.hypot(*(point - camera.position)[:2]))
