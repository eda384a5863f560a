import cv2
import numpy as np
import pytest

from rallyflow.video.camera_motion import camera_motion, find_corners
from rallyflow.video.cuts import Change, ShotDetector
from rallyflow.video.reader import open_video


def scenery(seed):
    noise = np.random.default_rng(seed).integers(256, size=(24, 48, 3), dtype=np.uint8)
    return cv2.resize(noise, (480, 240), interpolation=cv2.INTER_CUBIC)


def changes(images):
    detector = ShotDetector()
    return [detector.update(image) for image in images]


def test_copies_and_cuts_are_told_from_a_pan():
    first, second = ([scenery(seed)[:180, shift : shift + 320] for shift in range(5)] for seed in (0, 1))
    motion, repeat, cut = Change.MOTION, Change.REPEAT, Change.CUT
    assert changes([*first, first[-1], *second]) == [motion] * 5 + [repeat, cut] + [motion] * 4


def test_a_lone_small_ball_is_motion():
    images = [cv2.circle(np.full((180, 320, 3), 90, np.uint8), (20 + 5 * i, 90), 0, (110, 120, 90)) for i in range(5)]
    assert set(changes(images)) == {Change.MOTION}


def test_every_sixth_frame_of_a_padded_broadcast_is_a_copy(data):
    frames = open_video(data / "footage" / "tv_indoor_london.mp4", end=1.0).frames()
    found = changes(frame.rgb((320, 180)) for frame in frames)
    assert [index for index, change in enumerate(found) if change is not Change.MOTION] == [3, 9, 15, 21, 27]


def test_camera_motion_is_the_backgrounds_and_not_a_players():
    grey, truth = scenery(0)[..., 0].copy(), cv2.getRotationMatrix2D((200, 100), 0.5, 1.01)
    moved = cv2.warpAffine(grey, truth, grey.shape[::-1], borderMode=cv2.BORDER_REFLECT)
    moved[60:180, 106:186] = grey[60:180, 100:180]
    motion = camera_motion(grey, moved, find_corners(grey))
    assert motion[:2] @ [400, 200, 1] == pytest.approx(truth @ [400, 200, 1], abs=0.2)


def test_a_blank_picture_is_a_still_camera():
    blank = np.zeros((180, 320), np.uint8)
    assert (camera_motion(blank, blank, find_corners(blank)) == np.eye(3)).all()
