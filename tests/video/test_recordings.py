"""Whatever a camera wrote, each frame has one number, time and picture, however it is reached."""

import gzip
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import InputError
from rallyflow.video.measure import measure_timeline
from rallyflow.video.onsets import detect_onsets
from rallyflow.video.reader import open_video
from rallyflow.video.sound import SAMPLE_RATE
from rallyflow.video.writer import write_video

FRAMES = 150
B_FRAMES = {"preset": "veryfast", "g": "20", "bf": "3"}
STORAGE = {
    "closed.mp4": B_FRAMES,
    "open.mkv": B_FRAMES | {"x264-params": "open-gop=1"},
    "open.mts": B_FRAMES | {"x264-params": "open-gop=1"},
    "open_hevc.mp4": {"codec": "libx265", "g": "20"},
    "interlaced.mts": B_FRAMES | {"x264-params": "bff=1"},
    "b_frames.avi": B_FRAMES | {"time_base": Fraction(1, 25)},
    "dvd.vob": {"codec": "mpeg2video", "g": "12", "bf": "2", "time_base": Fraction(1, 25)},
    "raw.h264": B_FRAMES,
}


def numbered(numbers):
    """25 frames a second, each as grey as its number, with a square that moves."""
    for row, number in enumerate(numbers):
        yield row / 25, cv2.rectangle(np.full((64, 96, 3), 20 + number, np.uint8), (row % 80, 4, 9, 9), (0, 0, 0), -1)


def numbers_in(frames):
    return [frame.rgb()[40:, :].mean() - 20 for frame in frames]


def assert_reached_alike(video, choose):
    """Spans, chosen rows and skimming give the frames of a plain reading."""
    timeline, plain = measure_timeline(video), [(frame.time, frame.rgb()) for frame in video.frames()]

    def assert_plain(frames, numbers):
        assert [frame.index for frame in frames] == list(numbers)
        assert all(frame.time == plain[frame.index][0] for frame in frames)
        assert all((frame.rgb() == plain[frame.index][1]).all() for frame in frames)

    for rows in choose(len(plain)):
        assert_plain(list(video.read(timeline, rows)), sorted(set(rows)))
        span = open_video(video.path, plain[rows[0]][0], plain[rows[0]][0] + 2.5 / video.fps)
        assert_plain(list(span.frames(threads=2)), range(len(plain))[rows[0] :][:3])
    skimmed = list(video.skim(lambda time: 2 < time < 3))
    assert [(number, time) for number, time, _ in skimmed] == [(row, time) for row, (time, _) in enumerate(plain)]
    assert all(frame for _, time, frame in skimmed if 2 < time < 3)
    assert all((frame.rgb() == plain[number][1]).all() for number, _, frame in skimmed if frame)


def some_rows(count):
    rng = np.random.default_rng(0)
    return [[0], [count - 1, 0], *(rng.integers(count, size=size).tolist() for size in (1, 1, 1, 2, 3, 5, 9, 60))]


@pytest.mark.parametrize("name", STORAGE)
def test_a_frame_is_the_same_however_it_is_reached(tmp_path, encode, name):
    video = open_video(encode(tmp_path / name, numbered(range(FRAMES)), **STORAGE[name]))
    assert (video.fps, video.expected_frames) == (25, FRAMES)
    assert numbers_in(video.frames()) == pytest.approx(range(FRAMES), abs=2.5)
    assert_reached_alike(video, some_rows)


def test_frames_that_nobody_wants_or_depends_on_are_not_decoded(tmp_path, encode):
    video = open_video(encode(tmp_path / "a.mp4", numbered(range(FRAMES)), **B_FRAMES))
    assert 0.2 < np.mean([frame is None for _, _, frame in video.skim(lambda _: False)]) < 0.8


def test_a_camcorders_fields_are_one_frame(data, tmp_path):
    (path := tmp_path / "fields.mkv").write_bytes(gzip.decompress((data / "reported/field_coded.mkv.gz").read_bytes()))
    video = open_video(path)
    assert (video.fps, video.expected_frames, len(list(video.frames()))) == (25, 200, 200)
    assert_reached_alike(video, lambda count: [[113], *some_rows(count)])


def test_a_file_that_begins_with_frames_that_cannot_be_decoded(data):
    video = open_video(data / "reported/open_gop_cut.mkv")
    assert (video.fps, video.expected_frames, len(list(video.frames()))) == (30, 238, 238)
    assert_reached_alike(video, some_rows)


def test_an_interlaced_frame_shows_its_first_field_alone(tmp_path, encode):
    def woven(number):
        places = 20 + 28 * number, 34 + 28 * number
        first, second = (cv2.circle(np.full((64, 192, 3), 60, np.uint8), (x, 32), 4, (250,) * 3, -1) for x in places)
        first[::2] = second[::2]
        return number / 25, first

    video = open_video(encode(tmp_path / "a.mp4", map(woven, range(6)), **{"x264-params": "bff=1"}))
    centres = [np.nonzero(frame.rgb()[..., 1] > 120)[1].mean() for frame in video.frames()]
    assert centres == pytest.approx(20 + 28 * np.arange(6), abs=1)


@pytest.mark.parametrize("name", ["open.mts", "dvd.vob"])
@pytest.mark.parametrize("lengths", [(100, 80), (30, 120, 30)], ids=str)
def test_files_that_were_joined_by_cat_are_read_whole(tmp_path, encode, name, lengths):
    numbers = np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])
    files = [encode(tmp_path / name, numbered(each.tolist()), **STORAGE[name]).read_bytes() for each in numbers]
    (joined := tmp_path / f"Zoë's: all, {name}").write_bytes(b"".join(files))
    video = open_video(joined)
    assert video.duration == pytest.approx(sum(lengths) / 25)
    assert [frame.time for frame in video.frames()] == pytest.approx(np.arange(sum(lengths)) / 25)
    assert numbers_in(video.frames()) == pytest.approx(range(sum(lengths)), abs=2.5)
    assert_reached_alike(video, some_rows)


def with_knock(path, numbers, knock_s):
    samples = np.random.default_rng(0).normal(0, 0.001, (2, len(numbers) * SAMPLE_RATE // 25)).astype(np.float32)
    samples[:, round(knock_s * SAMPLE_RATE) :][:, :960] *= 200
    write_video(path, numbered(numbers), 25, sound=iter([(0.0, samples)]))


def loudest(video):
    onsets = detect_onsets(video)
    return onsets.time[onsets.strength.argmax()]


@pytest.mark.parametrize("names", [("GX010042", "GX020042"), ("GOPR0042", "GP010042")])
def test_a_gopros_chapters_are_one_recording_with_its_sound_in_step(tmp_path, names):
    first, second, other = (tmp_path / f"{name}.MP4" for name in (*names, "GX020043"))
    with_knock(first, range(60), knock_s=9)
    with_knock(second, range(60, 110), knock_s=1)
    with_knock(other, range(9), knock_s=9)
    video = open_video(first)
    assert numbers_in(video.frames()) == pytest.approx(range(110), abs=2.5)
    assert loudest(video) == pytest.approx(60 / 25 + 1, abs=0.01)
    assert open_video(first, chapters=1).expected_frames == 60
    assert_reached_alike(video, some_rows)


def test_a_truncated_chapter_is_named(tmp_path):
    with_knock(first := tmp_path / "GH010007.MP4", range(30), knock_s=9)
    (tmp_path / "GH020007.MP4").write_bytes(first.read_bytes()[:-2000])
    with pytest.raises(InputError, match=r"GH020007\.MP4: is truncated"):
        open_video(first)


@pytest.mark.parametrize(("tag", "slowed"), [("200.000000", 8), ("25.000000", 1), ("30", 1), ("fast", 1)])
def test_a_phones_tag_tells_its_slow_motion(tmp_path, tag, slowed):
    with av.open(str(tmp_path / "a.mp4"), "w", options={"movflags": "use_metadata_tags"}) as container:
        container.metadata["com.android.capture.fps"] = tag
        stream = container.add_stream("libx264", rate=25, width=96, height=64)
        for _, image in numbered(range(20)):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode())
    video = open_video(tmp_path / "a.mp4")
    assert video.fps == 25 * slowed
    assert [frame.time for frame in video.frames()] == pytest.approx(np.arange(20) / video.fps)
    assert open_video(tmp_path / "a.mp4", slow_motion=2).fps == 50


def test_a_trimmed_file_of_slow_motion_has_the_rate_that_it_was_filmed_at(data):
    video = open_video(data / "reported/android_slow_motion.mp4")
    assert (video.fps, video.slow_motion) == (240, 8)
    assert [frame.time for frame in video.frames()][:60] == pytest.approx(np.arange(60) / 240)


def test_slow_motion_has_its_span_and_its_sound_in_the_seconds_of_life(tmp_path):
    with_knock(tmp_path / "a.mp4", range(FRAMES), knock_s=4)
    video = open_video(tmp_path / "a.mp4", start=0.8, end=1.2, slow_motion=4)
    assert numbers_in(video.frames()) == pytest.approx(range(80, 120), abs=2.5)
    assert loudest(video) == pytest.approx(1, abs=0.01)


@pytest.fixture(scope="module")
def smooth_frame(tmp_path_factory, encode):
    image = cv2.resize(np.random.default_rng(0).integers(40, 216, (6, 8, 3), np.uint8), (320, 240))
    path = encode(tmp_path_factory.mktemp("smooth") / "a.mp4", [(0, image), (0.04, image)], rotation=90)
    return next(open_video(path).frames())


@given(st.floats(0.3, 5), st.floats(0, 360), st.floats(0, 320), st.floats(0, 240))
def test_a_patch_is_that_part_of_the_whole_picture(smooth_frame, scale, degrees, x, y):
    place = cv2.getRotationMatrix2D((0, 0), degrees, scale)
    place[:, 2] = (x, y) - place[:, :2] @ (16, 8)
    of_centres = np.column_stack([place[:, :2], place @ (0.5, 0.5, 1) - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(smooth_frame.rgb(), of_centres, (32, 16), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    assert np.abs(smooth_frame.patches(place[None], (32, 16))[0].astype(int) - expected).mean() < 2 + scale
