from dataclasses import replace

import cv2
import numpy as np
import pytest

from rallyflow.errors import InputError
from rallyflow.video.camera_motion import CameraTracker
from rallyflow.video.measure import Change, ChangeClassifier, measure_timeline
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline

STILL = Timeline(np.arange(4) / 25, np.zeros(4, bool), np.arange(4) == 2, np.array([np.eye(3)] * 4), 25.0, 96, 64, 7)


def scenery(seed):
    noise = np.random.default_rng(seed).integers(256, size=(24, 48, 3), dtype=np.uint8)
    return cv2.resize(noise, (480, 240), interpolation=cv2.INTER_CUBIC)


def pan(seed, frames):
    """The camera turns right by one pixel a frame."""
    return [scenery(seed)[:180, shift : shift + 320] for shift in range(frames)]


def changes(images):
    classifier = ChangeClassifier()
    return [
        classifier.update(image[..., 1], cv2.resize(image, (32, 18), interpolation=cv2.INTER_AREA)) for image in images
    ]


def to_first(images):
    camera = CameraTracker()
    for image in images:
        camera.update(image)
    return camera.to_first


def test_copies_and_cuts_are_told_from_a_pan():
    found = changes([*pan(0, 5), pan(0, 5)[-1], *pan(1, 5)])
    assert found == [Change.MOTION] * 5 + [Change.COPY, Change.CUT] + [Change.MOTION] * 4


def test_a_lone_small_ball_is_motion():
    images = [cv2.circle(np.full((180, 320, 3), 90, np.uint8), (20 + 5 * i, 90), 0, (110, 120, 90)) for i in range(5)]
    assert set(changes(images)) == {Change.MOTION}


def test_every_sixth_frame_of_a_padded_broadcast_is_a_copy(data):
    timeline = measure_timeline(open_video(data / "footage" / "tv_indoor_london.mp4", end=1.0))
    assert (timeline.copies, timeline.cuts) == ((3, 9, 15, 21, 27), ())


def test_camera_motion_is_the_backgrounds_and_not_a_players():
    grey, truth = scenery(0)[..., 0].copy(), cv2.getRotationMatrix2D((200, 100), 0.5, 1.01)
    moved = cv2.warpAffine(grey, truth, grey.shape[::-1], borderMode=cv2.BORDER_REFLECT)
    moved[60:180, 106:186] = grey[60:180, 100:180]
    motion = np.linalg.inv(to_first([grey, moved]))
    assert motion[:2] @ [400, 200, 1] == pytest.approx(truth @ [400, 200, 1], abs=0.2)


def test_a_pan_too_slow_to_see_between_two_frames_adds_up():
    grey = scenery(0)[..., 0].copy()
    frames = [cv2.getRectSubPix(grey, (320, 180), (200 + 0.04 * index, 120)) for index in range(50)]
    assert to_first(frames)[:2, 2] == pytest.approx([0.04 * 49, 0], abs=0.2)


def test_a_copy_is_known_from_the_second_frame_on():
    first, *later = pan(0, 3)
    assert changes([first, cv2.add(first, 6), *later]) == [Change.MOTION, Change.COPY, Change.MOTION, Change.MOTION]


def test_a_blank_picture_is_a_still_camera():
    assert (to_first([np.zeros((180, 320), np.uint8)] * 2) == np.eye(3)).all()


def test_a_span_has_the_videos_frame_numbers_and_the_pan_in_its_own_pixels(tmp_path, encode):
    images = [cv2.resize(image, (640, 360)) for image in [*pan(0, 20), *pan(1, 10)]]
    path = encode(tmp_path / "pan.mp4", zip(np.arange(30) / 25, images, strict=True))
    timeline = measure_timeline(open_video(path, start=0.2))
    assert timeline.segments() == [range(5, 20), range(20, 30)]
    assert timeline.time == pytest.approx(np.arange(5, 30) / 25)
    assert timeline.motion(6, 18) @ [300, 200, 1] == pytest.approx([276, 200, 1], abs=0.5)


def test_a_timeline_reads_back(tmp_path):
    STILL.save(tmp_path / "timeline.npz")
    np.testing.assert_equal(vars(Timeline.load(tmp_path / "timeline.npz")), vars(STILL))


def test_a_timeline_gives_its_margins_only_on_request(tmp_path):
    STILL.save(path := tmp_path / "timeline.npz", STILL.time[1], STILL.time[3])
    assert Timeline.load(path).frames.tolist() == STILL.frames[1:3].tolist()
    assert Timeline.load(path, margins=True).frames.tolist() == STILL.frames.tolist()


@pytest.mark.parametrize(
    "fault",
    [
        {"fps": 1e7},
        {"first_frame": np.inf},
        {"width": "wide"},
        {"time": np.zeros(4)},
        {"is_cut": np.zeros(3, bool)},
        {"camera_motion": np.zeros((4, 3, 3))},
        {"camera_motion": np.full((4, 3, 3), np.nan)},
    ],
    ids=lambda fault: next(iter(fault)),
)
def test_a_timeline_with_an_impossible_value_is_refused(tmp_path, fault):
    replace(STILL, **fault).save(tmp_path / "timeline.npz")
    with pytest.raises(InputError, match=rf"timeline\.npz: .*'{next(iter(fault))}'.*Delete it"):
        Timeline.load(tmp_path / "timeline.npz")


def test_a_span_that_lies_between_frames_is_refused(tmp_path):
    with pytest.raises(InputError, match="no frame in the span"):
        STILL.save(tmp_path / "timeline.npz", 0.01, 0.02)


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_timeline_is_refused(tmp_path, kept):
    STILL.save(path := tmp_path / "timeline.npz")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=r"timeline\.npz: is damaged.*Delete it"):
        Timeline.load(path)
