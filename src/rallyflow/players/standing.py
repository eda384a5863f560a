"""Where a person stands, and how well a player fits there: somebody of human height whose feet are on the court."""

import numpy as np
from scipy.special import expit

from rallyflow.geometry.boxes import centres, feet, heights
from rallyflow.geometry.camera import Camera
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH

BOX_HEIGHT = 1.65
"""Metres from a player's feet to the top of their head, as they usually stand in play."""
BOX_DEPTH = 0.35
"""Metres from a player's back to their front, which adds to their box as a camera looks down."""
HEIGHT_SD = 0.17
"""Standard deviation of the logarithm of a player's height: people differ, and bend their knees."""
CONTORTED = np.log([0.6, 1.35])
"""The logarithm of the ratio of a player's box height to their usual one, in a squat at the net and in a toss."""
CONTORTED_MISFIT = 1.5
"""The cost, in squared standard deviations, of a player's height in a squat or a toss: half as likely as usual."""
GROUND_SD = 0.15
"""Standard deviation in metres of the bottom of a player's box from the ground, for strides, jumps and rough boxes."""
SPANS = np.geomspace(0.5, 3, 120)
"""The heights in metres that are tried for a person's box. Each puts the person at another distance."""
EDGE = 0.01
"""The share of the picture's height from its edge within which a person's box may be cut off."""
PLAY_AREA = np.array([HALF_WIDTH["doubles"], HALF_LENGTH + 3.5])
"""Metres from the court's middle, across at the net and along, at which the chance of being a player is halved."""
FAN = 0.15
"""Metres by which the players' area widens for each metre from the net, beside which the umpire and ball kids are."""
FADE = np.array([0.6, 0.9])
"""Metres beyond the play area, across and along, over which the odds that somebody plays fall by a factor of e."""
OFF_AXIS = 8.0
"""Metres from the camera's line of sight at which the chance of being a player is halved, where no court is known."""


def locate(camera: Camera, boxes: np.ndarray, picture_height: int) -> tuple[np.ndarray, np.ndarray]:
    """The (people, 2) court coordinates of the people in (people, 4) boxes, and from 0 to 1 how well a player fits.

    From a high camera the ground decides how far away somebody is, and from a low one the usual height does.
    """
    down, up = camera.rays(np.array([feet(boxes), feet(boxes) - heights(boxes)[:, None] * (0, 1)]))
    steepness = np.abs(down[:, 2:] + up[:, 2:]) / 2
    usual = BOX_HEIGHT * np.sqrt(1 - steepness**2) + BOX_DEPTH * steepness
    ranges = SPANS / np.linalg.norm(up - down, axis=1, keepdims=True)
    points = camera.position + ranges[..., None] * down[:, None]
    lifts = points[..., 2]

    unseen_legs = np.where(boxes[:, 3:] > (1 - EDGE) * picture_height, lifts.clip(0, BOX_HEIGHT / 2), 0)
    excess = np.log((SPANS + unseen_legs) / usual)
    excess = np.where(boxes[:, 1:2] < EDGE * picture_height, excess.clip(0), excess)
    contorted = ((excess - excess.clip(*CONTORTED)) / HEIGHT_SD) ** 2 + CONTORTED_MISFIT
    misfits = np.minimum((excess / HEIGHT_SD) ** 2, contorted) + ((lifts - unseen_legs) / GROUND_SD) ** 2
    places = points[np.arange(len(boxes)), misfits.argmin(axis=1), :2]
    beyond = np.abs(places) - PLAY_AREA - np.abs(places[:, 1:]) * (FAN, 0)
    return places, np.exp(-misfits.min(axis=1) / 2) * expit(-beyond / FADE).prod(axis=1)


def guess_places(camera: Camera, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With no court, people's places in metres right of and ahead of the camera, and how well a player fits each."""
    metres = BOX_HEIGHT / heights(boxes)
    places = np.column_stack([(centres(boxes)[:, 0] - camera.centre[0]) * metres, camera.focal[1] * metres])
    return places, 1 / (1 + (places[:, 0] / OFF_AXIS) ** 4)
