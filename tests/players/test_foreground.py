"""Background subtraction, on a block that crosses a textured wall while the camera pans."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from rallyflow.players.foreground import find_blobs, subtract_background
from rallyflow.video.timeline import Timeline

KEYS = 5
WIDTH = 960
HEIGHT = 540


def key_frame(index, image):
    return SimpleNamespace(index=index, size=(WIDTH, HEIGHT), rgb=lambda size: image)


@pytest.mark.parametrize("pan", [0, 25])
def test_only_what_moves_against_the_timelines_camera_motion_is_foreground(pan):
    tiles = np.random.default_rng(0).integers(0, 150, (27, 60, 3), np.uint8)
    wall = cv2.resize(tiles, None, fx=20, fy=20, interpolation=cv2.INTER_NEAREST)
    frames = []
    for key in range(KEYS):
        image = wall[:, pan * key : pan * key + WIDTH].copy()
        image[200:300, 300 + 60 * key : 330 + 60 * key] = 255
        frames.append(key_frame(100 + key, image))
    motion = np.tile(np.eye(3), (KEYS, 1, 1))
    motion[:, 0, 2] = pan * np.arange(KEYS)
    no_frame = np.zeros(KEYS, bool)
    timeline = Timeline(np.arange(KEYS) / 3, no_frame, no_frame, motion, 3, WIDTH, HEIGHT, first_frame=100)

    masks = [mask for _, mask in subtract_background(frames, timeline)]
    assert len(masks) == KEYS
    for key, mask in enumerate(masks):
        (blob,) = find_blobs(mask)
        assert blob.height == 100
        assert blob.hips == pytest.approx((315 + 60 * key, 250), abs=1)


def test_a_body_in_two_pieces_is_one_blob_and_the_ball_is_none():
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[200:260, 400:430] = mask[268:300, 400:430] = mask[190:195, 432:437] = 1
    (blob,) = find_blobs(mask)
    assert (blob.height, blob.lean) == (100, 0)
