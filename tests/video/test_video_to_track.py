"""One flight, filmed and stored in every way that breaks trackers, must give the same track."""

import tracemalloc
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import pytest

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.video.reader import open_video

TIMES = np.arange(20) / 25
BOUNCE = 0.42
ON_BALL = 3.0
"""Pixels at 720p. About one of them is the offset of TrackNet's labels, which the weights have learnt."""


@dataclass
class Scene:
    """A ball that bounces, in 720p pixels from the middle of the picture."""

    size: tuple[int, int] = (1280, 720)
    ground: tuple[int, int, int] = (60, 95, 150)
    colour: tuple[int, int, int] = (220, 235, 110)
    shake: float = 0.0

    @cached_property
    def scale(self):
        return np.sqrt(self.size[0] * self.size[1] / (1280 * 720))

    @cached_property
    def background(self):
        blotches = np.random.default_rng(0).normal(self.ground, 7, (45, 80, 3)).clip(0, 255).astype(np.uint8)
        image = cv2.resize(blotches, self.size, interpolation=cv2.INTER_CUBIC)
        for x, y in np.random.default_rng(1).uniform(0, self.size, (40, 2)).astype(int).tolist():
            cv2.rectangle(image, (x, y), (x + round(30 * self.scale), y + round(9 * self.scale)), (40, 50, 60), -1)
        return image

    def sway(self, time):
        return self.shake * np.stack([40 * time + 3 * np.sin(9 * time), 4 * np.cos(7 * time)], axis=-1)

    def ball(self, time):
        since = np.asarray(time) - BOUNCE
        path = np.stack([450 * since, 100 - 520 * np.abs(since) + 400 * since**2], axis=-1)
        return np.array(self.size) / 2 + self.scale * path + self.sway(np.asarray(time))

    def image(self, time, ball=True):
        image = self.background.copy()
        if self.shake:
            shift = np.column_stack([np.eye(2), self.sway(np.asarray(time))])
            image = cv2.warpAffine(image, shift, self.size, borderMode=cv2.BORDER_REFLECT)
        if ball:
            centre = np.round(16 * (self.ball(time) - 0.5)).astype(int).tolist()
            cv2.circle(image, centre, round(16 * 3 * self.scale), self.colour, -1, cv2.LINE_AA, shift=4)
        return image

    def frames(self, times=TIMES):
        return ((time, self.image(time)) for time in times)

    def error(self, xy, times=TIMES):
        """The largest distance from the ball, in 720p pixels; NaN if the track has a hole."""
        return np.linalg.norm(xy - self.ball(times), axis=1).max() / self.scale


def follow(path, **span):
    return track_ball(detect_ball(open_video(path, **span), DetectionSettings())[1], TrackingSettings())


@pytest.fixture(scope="module")
def plain_video(tmp_path_factory, encode):
    return encode(tmp_path_factory.mktemp("plain") / "rally.mp4", Scene().frames())


@pytest.fixture(scope="module")
def plain(plain_video):
    return follow(plain_video)


def test_the_track_is_on_the_ball_in_every_frame(plain):
    assert Scene().error(plain.xy) < ON_BALL
    assert plain.detected.all()


def test_a_span_keeps_its_frame_numbers(plain_video):
    track = follow(plain_video, start=0.2, end=0.6)
    assert track.frames.tolist() == list(range(5, 15))
    assert Scene().error(track.xy, track.time) < ON_BALL


@pytest.mark.parametrize(
    "storage",
    [{"rotation": 90}, {"rotation": 180}, {"rotation": 270}, {"full_range": True}],
    ids=str,
)
def test_rotation_tags_and_full_range_give_the_same_track(tmp_path, encode, plain, storage):
    track = follow(encode(tmp_path / "rally.mp4", Scene().frames(), **storage))
    assert np.linalg.norm(track.xy - plain.xy, axis=1).max() < 1


def test_10_bit_hevc_gives_the_same_track(tmp_path, encode, plain):
    track = follow(encode(tmp_path / "rally.mp4", Scene().frames(), codec="libx265", pixels="yuv420p10le"))
    assert np.linalg.norm(track.xy - plain.xy, axis=1).max() < 1


@pytest.mark.parametrize("size", [(640, 360), (1920, 1080), (3840, 2160), (960, 720), (720, 1280)], ids=str)
def test_any_size_gives_the_track_in_its_own_pixels(tmp_path, encode, size):
    scene, times = Scene(size), TIMES[6:16]
    track = follow(encode(tmp_path / "rally.mp4", ((t - times[0], scene.image(t)) for t in times)))
    assert (track.width, track.height) == size
    assert scene.error(track.xy, times) < ON_BALL


@pytest.mark.parametrize(
    "times",
    [np.concatenate([np.arange(9) / 30, 0.3 + np.arange(12) / 24]), np.arange(36) / 120],
    ids=["30 then 24 fps", "120 fps"],
)
def test_any_rate_gives_the_ball_at_its_timestamps(tmp_path, encode, times):
    track = follow(encode(tmp_path / "rally.mp4", Scene().frames(times), rate=round(1 / times[1])))
    assert track.time == pytest.approx(times, abs=1e-4)
    assert Scene().error(track.xy, times) < ON_BALL


def test_25_fps_padded_to_30_leaves_no_holes(tmp_path, encode):
    shown = np.floor(np.arange(24) * 25 / 30) / 25
    scene = Scene()
    track = follow(encode(tmp_path / "rally.mp4", ((i / 30, scene.image(t)) for i, t in enumerate(shown)), rate=30))
    assert scene.error(track.xy, shown) < ON_BALL
    assert track.detected.all()


@pytest.mark.parametrize(
    "scene",
    [Scene(shake=1), Scene(ground=(225, 230, 240), colour=(150, 160, 80)), Scene(ground=(200, 100, 55))],
    ids=["hand-held", "against the sky", "clay"],
)
def test_hard_scenes(tmp_path, encode, scene):
    assert scene.error(follow(encode(tmp_path / "rally.mp4", scene.frames())).xy) < ON_BALL


def test_nothing_is_bridged_across_a_close_up_and_black_frames(tmp_path, encode):
    scene, close_up = Scene(), Scene(ground=(190, 150, 130), shake=2)
    images = [*map(scene.image, TIMES[:9]), *(close_up.image(time, ball=False) for time in TIMES[:4])]
    images += [np.zeros_like(images[0])] * 3 + [*map(scene.image, TIMES[11:])]
    track = follow(encode(tmp_path / "rally.mp4", ((index / 25, image) for index, image in enumerate(images))))
    assert track.cuts == (9, 13, 16)
    assert np.isnan(track.xy[9:16]).all()
    assert scene.error(np.delete(track.xy, np.s_[9:16], axis=0), np.delete(TIMES, [9, 10])) < ON_BALL


@pytest.mark.parametrize("shake", [0, 1])
def test_no_ball_gives_an_empty_track(tmp_path, encode, shake):
    scene = Scene(shake=shake)
    path = encode(tmp_path / "empty.mp4", ((time, scene.image(time, ball=False)) for time in TIMES[:12]))
    track = follow(path)
    assert len(track) == 12
    assert track.coverage == 0


def test_memory_does_not_grow_with_length_and_empty_stretches_stay_empty(tmp_path, encode):
    scene, peaks = Scene((640, 360)), []
    rally = [*map(scene.image, TIMES[:12]), *[scene.image(0, ball=False)] * 13]
    for rallies in (1, 4):
        path = encode(tmp_path / f"{rallies}.mp4", ((i / 25, image) for i, image in enumerate(rally * rallies)))
        tracemalloc.start()
        track = follow(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]
    assert (np.isfinite(track.xy[:, 0]).reshape(4, 25) == (np.arange(25) < 12)).all()
