"""Classify each tennis stroke from the hitter's poses: forehand, backhand or overhead.

A hit is one of three kinds, by one of two hands. Each of the six puts the ball at its own place beside the body, and
has its own swing. A person keeps their hand, so all of their hits tell it, and it then names each of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rallyflow.geometry.boxes import centres, heights
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import unit
from rallyflow.players.poses import NEAR, PlayerPoses, end_of
from rallyflow.shots.swing_network import HANDS, JOINTS, KINDS, OFFSETS, log_softmax, swing_evidence
from rallyflow.skeletons.keypoint_names import COCO17

CONTACTS = np.array([[0.95, 0.4, 0.15], [-0.85, 0.4, 0.1], [0.15, 0.4, 1.55]])
"""Where a right-hander meets the ball in a forehand, backhand and overhead: metres right, ahead and above the hips."""
CONTACT_SDS = np.array([[0.35, 0.5, 0.4], [0.35, 0.5, 0.4], [0.35, 0.5, 0.3]])
"""Standard deviation in metres of where each kind of stroke meets the ball, including a frame's timing error."""
STRAY_SHARE = 0.05
"""The share of the hits at which the ball is tracked somewhere other than at the racket."""
STRAY_RANGE = 5.0
"""The width in metres of the area around a hitter over which a wrongly tracked ball is assumed to lie."""
KIND_SHARES = np.array([[0.3, 0.05, 0.65], [0.57, 0.4, 0.03]])
"""The prior shares of forehands, backhands and overheads, among a rally's first hits and among its later ones."""
MIN_PROBABILITY = 0.6
"""The least probability at which a stroke is labelled a forehand, backhand or overhead."""

BOX_HEIGHT = 1.6
"""The assumed height in metres of a player's bounding box, as the median over a stroke."""
MAX_POSE_GAP = 0.07
"""Seconds by which a pose may lie off a sampled moment of a swing and still be used for it."""
UNKNOWN_ELEVATION = np.radians(10)
"""Radians by which an uncalibrated camera is assumed to look down, from behind the near baseline."""
_JOINTS = [COCO17.index(name) for name in JOINTS]
_HIPS = [COCO17.index(name) for name in ("left_hip", "right_hip")]


@dataclass(frozen=True)
class Hit:
    """The frame, hitter, ball and camera of one hit, from which its stroke is classified."""

    frame: int
    """A hit's frame number in the whole video."""
    slot: int | None
    """The hitter's index among the players in the poses; None if the hitter is not known."""
    pixel: Sequence[float] | np.ndarray | None = None
    """(2,) the ball's pixel at the hit; None or NaN where it is not seen."""
    camera: Camera | None = None
    """The calibrated camera at a hit. With None, the view is assumed to be from behind the near baseline."""
    contact: np.ndarray | None = None
    """(3,) where the racket meets the ball, in metres in court coordinates."""


@dataclass(frozen=True)
class _View:
    """One swing as the camera sees it, mirrored if seen from the front, in metres about the hips at the contact."""

    joints: np.ndarray
    """(OFFSETS, JOINTS, 2) the hitter's joints through the swing, x right and y down; NaN where there is no pose."""
    ball: np.ndarray
    """(2,) the ball's position at the contact, x right and y down; NaN where it is not known."""
    axes: np.ndarray
    """(2, 3) the projection into the picture of a player's axes: their right, towards the net, and up."""

    @property
    def azimuth(self) -> float:
        return float(np.arctan2(self.axes[0, 1], self.axes[0, 0]))


def swing_likelihoods(hits: Sequence[Hit], poses: PlayerPoses | None, fps: float = 30.0) -> list[np.ndarray | None]:
    """For each hit, the (hands, stroke kinds) log likelihoods of its swing and ball; None if the hitter has no pose.

    `fps` is used only for poses that have no times.
    """
    if poses is None:
        return [None] * len(hits)
    times = _times(poses, fps)
    views = (None if hit.slot is None else _view(hit, hit.slot, poses, times) for hit in hits)
    return [None if view is None else _likelihoods(view) for view in views]


def _likelihoods(view: _View) -> np.ndarray:
    return swing_evidence(view.joints[None], np.array([view.azimuth]))[0] + _contact_evidence(view)


def name_kinds(likelihoods: np.ndarray, opens_rally: Sequence[bool], wings: Sequence[str | None]) -> list[str | None]:
    """Label each of one player's hits a forehand, backhand or overhead, from its likelihoods; None where unsure.

    Neither hand is favoured, so a left-hander is named as well as a right-hander. `wings` has "forehand" or
    "backhand" for each hit that the user has named so, which tells the hand where the poses cannot.
    """
    evidence = likelihoods + np.log(KIND_SHARES[np.where(opens_rally, 0, 1)])[:, None]
    is_possible = np.array([[wing in (None, kind) for kind in KINDS] for wing in wings])
    evidence = np.where(is_possible[:, None], evidence, -np.inf)
    hands = log_softmax(np.logaddexp.reduce(evidence, axis=2).sum(axis=0), axis=0)
    kinds = np.exp(hands[:, None] + log_softmax(evidence, axis=2)).sum(axis=1)
    return [KINDS[each.argmax()] if each.max() >= MIN_PROBABILITY else None for each in kinds]


def _contact_evidence(view: _View) -> np.ndarray:
    """(hands, stroke kinds) log likelihoods of the ball's place beside the hitter. A side view says little."""
    if np.isnan(view.ball).any():
        return np.zeros((len(HANDS), len(KINDS)))
    errors = view.ball - np.array([CONTACTS, CONTACTS * (-1, 1, 1)]) @ view.axes.T
    covariances = (view.axes * CONTACT_SDS[:, None] ** 2) @ view.axes.T
    distances = np.einsum("hki,kij,hkj->hk", errors, np.linalg.inv(covariances), errors)
    densities = np.exp(-distances / 2) / (2 * np.pi * np.sqrt(np.linalg.det(covariances)))
    return np.log((1 - STRAY_SHARE) * densities + STRAY_SHARE / STRAY_RANGE**2)


def _view(hit: Hit, slot: int, poses: PlayerPoses, times: np.ndarray) -> _View | None:
    """A hit's swing as the camera sees it; None if the hitter is not posed around the hit."""
    row = hit.frame - poses.first_frame
    if not (0 <= row < len(times) and 0 <= slot < poses.boxes.shape[1]):
        return None
    around = np.arange(*np.searchsorted(times, times[row] + OFFSETS[[0, -1]] + (-MAX_POSE_GAP, MAX_POSE_GAP)))
    around = around[heights(poses.boxes[around, slot]) > 0]
    if not len(around):
        return None
    gaps = np.abs(times[around] - times[row] - OFFSETS[:, None])
    rows, is_posed = around[gaps.argmin(axis=1)], gaps.min(axis=1) <= MAX_POSE_GAP
    joints = np.where(is_posed[:, None, None], poses.keypoints[rows, slot][:, _JOINTS, :2], np.nan)

    nearest = around[np.abs(around - row).argmin()]
    hips = poses.keypoints[nearest, slot, _HIPS, :2].mean(axis=0)
    hips = np.where(np.isfinite(hips), hips, centres(poses.boxes[nearest, slot]))
    ball = _ball_pixel(hit)
    if np.isnan(joints).all() and np.isnan(ball).any():
        return None
    axes = _picture_axes(hit.camera, hips) * (_facing(slot), _facing(slot), 1)
    flip = np.array([1 if axes[0, 0] >= 0 else -1, 1])
    to_metres = flip * BOX_HEIGHT / np.median(heights(poses.boxes[around, slot]))
    return _View((joints - hips) * to_metres, (ball - hips) * to_metres, axes * flip[:, None])


def _ball_pixel(hit: Hit) -> np.ndarray:
    """(2,) the ball's pixel at a hit: as tracked, or else the projection of its fitted contact; NaN with neither."""
    pixel = np.full(2, np.nan) if hit.pixel is None else np.asarray(hit.pixel, float)
    if np.isnan(pixel).any() and hit.camera is not None and hit.contact is not None:
        return hit.camera.project(hit.contact)
    return pixel


def _picture_axes(camera: Camera | None, pixel: np.ndarray) -> np.ndarray:
    """(2, 3) the map from a short step in court coordinates to the picture's right and down, at a pixel."""
    if camera is None:
        return np.array([[1, 0, 0], [0, -np.sin(UNKNOWN_ELEVATION), -np.cos(UNKNOWN_ELEVATION)]])
    sight = camera.rays(pixel)
    right = unit(np.cross(camera.rotation[1], sight))
    return np.array([right, np.cross(sight, right)])


def _times(poses: PlayerPoses, fps: float) -> np.ndarray:
    """(frames,) the poses' times in rising seconds: their own, or else by the frame rate."""
    return poses.time if poses.time is not None and np.isfinite(poses.time).all() else poses.frames / fps


def _facing(slot: int) -> int:
    """The sign of the court's y in which a player hits: 1 from the near end, and -1 from the far one."""
    return 1 if end_of(slot) == NEAR else -1
