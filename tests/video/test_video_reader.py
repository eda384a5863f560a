from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from rallyflow.errors import InputError
from rallyflow.report.canvas import Canvas
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video
from rallyflow.video.writer import write_video

ORANGE = (230, 120, 30)


def card(index, size=(96, 64)):
    """Grey by its number, with an orange corner at the top left."""
    image = np.full((size[1], size[0], 3), 20 + index, np.uint8)
    image[:16, :16] = ORANGE
    return image


def cards(times):
    return ((time, card(index)) for index, time in enumerate(times))


def shown_by_ffmpeg(path):
    """The first frame through the filters that FFmpeg's player chooses for each display matrix, by (a, b, c, d)."""
    filters = {
        (1, 0, 0, 1): ["null"],
        (-1, 0, 0, 1): ["hflip"],
        (1, 0, 0, -1): ["vflip"],
        (-1, 0, 0, -1): ["hflip", "vflip"],
        (0, 1, -1, 0): ["transpose=clock"],
        (0, -1, 1, 0): ["transpose=cclock"],
        (0, 1, 1, 0): ["transpose=cclock_flip"],
        (0, -1, -1, 0): ["transpose=clock_flip"],
    }
    with av.open(str(path)) as container:
        frame, graph = next(container.decode(video=0)), av.filter.Graph()
        matrix = frame.side_data.get("DISPLAYMATRIX")
        signs = np.sign(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]) if matrix else (1, 0, 0, 1)
        steps = [graph.add(*step.split("=")) for step in filters[tuple(signs)]]
        graph.link_nodes(graph.add_buffer(template=container.streams.video[0]), *steps, graph.add("buffersink"))
        graph.push(frame)
        return graph.pull().to_ndarray(format="rgb24")


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_frames_are_as_a_player_shows_them_in_all_eight_orientations(tmp_path, encode, rotation, mirrored):
    path = encode(tmp_path / "turned.mp4", cards(np.arange(3) / 25), rotation=rotation, mirrored=mirrored)
    video = open_video(path)
    frame = next(video.frames())
    assert (video.width, video.height) == (96, 64)
    assert np.abs(frame.rgb().astype(int) - card(0)).mean() < 2
    assert np.abs(frame.rgb().astype(int) - shown_by_ffmpeg(path)).mean() < 2
    assert np.abs(frame.patches(np.eye(2, 3)[None], (96, 64))[0].astype(int) - card(0)).mean() < 2
    assert frame.subsampled_rgb((48, 32))[2, 2] == pytest.approx(ORANGE, abs=6)
    assert Canvas(frame.planes((48, 32))).to_frame(frame.raw.colorspace).to_ndarray(format="rgb24")[
        2, 2
    ] == pytest.approx(ORANGE, abs=6)


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "libx264"), ("a.asf", "libx264"), ("b.avi", "mpeg4")])
@pytest.mark.parametrize("dropped", [[], [30, 31, 32]], ids=["steady", "dropped frames"])
@pytest.mark.parametrize("threads", [1, 3])
def test_b_frames_in_a_container_without_their_times_get_the_mp4s(tmp_path, encode, name, codec, dropped, threads):
    times = np.delete(np.arange(75) / 25, dropped)
    path = encode(tmp_path / name, cards(times), codec=codec, time_base=Fraction(1, 25), bf="3", g="20")
    frames = list(open_video(path).frames(threads))
    is_clear = np.abs(np.arange(len(times)) - 30) > 3  # The container moves a gap by the depth of the reordering.
    assert np.array([frame.time for frame in frames])[is_clear] == pytest.approx(times[is_clear])
    assert [frame.index for frame in open_video(path, 2.4, 2.48).frames()] == [60 - len(dropped), 61 - len(dropped)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("default", [0, 1])
def test_of_two_video_streams_the_default_is_read(tmp_path, suffix, default):
    sizes = [(96, 64), (128, 72)]
    with av.open(str(tmp_path / f"two.{suffix}"), "w") as container:
        streams = [container.add_stream("libx264", rate=25, width=width, height=height) for width, height in sizes]
        streams[default].disposition = av.stream.Disposition.default
        for index in range(5):
            for stream, size in zip(streams, sizes, strict=True):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(card(index, size), format="rgb24")))
        for stream in streams:
            container.mux(stream.encode())
    video = open_video(tmp_path / f"two.{suffix}")
    assert (video.width, video.height) == sizes[default]
    assert [frame.raw.width for frame in video.frames()] == [sizes[default][0]] * 5


@pytest.mark.parametrize(
    "storage",
    [{}, {"full_range": True}, {"codec": "libx265", "pixels": "yuv420p10le"}, {"pixels": "yuv422p"}],
    ids=str,
)
def test_colours_do_not_depend_on_how_they_are_stored(tmp_path, encode, storage):
    frame = next(open_video(encode(tmp_path / "a.mp4", cards(np.arange(3) / 25), **storage)).frames())
    [patch] = frame.patches(np.eye(2, 3)[None], (96, 64))
    for image in (frame.rgb(), patch, frame.subsampled_rgb((72, 48)), frame.subsampled_rgb((71, 47))):
        assert image[4, 4].tolist() == pytest.approx(ORANGE, abs=4)
        assert image[40, 60].tolist() == pytest.approx([20] * 3, abs=3)


def test_times_follow_the_timestamps_when_the_rate_drops(tmp_path, encode):
    times = np.concatenate([np.arange(30) / 30, 1 + np.arange(24) / 24])
    video = open_video(encode(tmp_path / "drop.mp4", cards(times), rate=30))
    assert [frame.time for frame in video.frames()] == pytest.approx(times, abs=1e-4)
    assert video.fps == pytest.approx(27, abs=0.1)


def test_29_97_is_not_rounded(tmp_path, encode):
    rate = Fraction(30_000, 1001)
    video = open_video(encode(tmp_path / "ntsc.mp4", cards(np.arange(40) / float(rate)), rate=rate))
    assert video.fps == pytest.approx(float(rate), abs=1e-6)


def test_a_header_that_overstates_the_frames_is_not_believed(tmp_path, encode):
    """Trimming without encoding again keeps the frames before the start, which the header counts."""
    path = encode(tmp_path / "trimmed.mp4", cards(np.arange(-10, 30) / 25))
    with av.open(str(path)) as container:
        assert container.streams.video[0].frames == 40
    video = open_video(path)
    assert video.expected_frames == len(list(video.frames())) == 30


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_span_keeps_the_whole_videos_numbers_and_times(tmp_path, encode, suffix):
    path = encode(tmp_path / f"long.{suffix}", cards(np.arange(200) / 25), g="20", bf="2")
    frames = list(open_video(path, 6.0, 6.4).frames())
    assert [frame.index for frame in frames] == list(range(150, 160))
    assert frames[0].time == pytest.approx(6.0)
    assert frames[0].rgb()[40, 60, 1] == pytest.approx(170, abs=2)


@pytest.mark.parametrize(("start", "end"), [(5.0, None), (0.5, 0.5), (-1.0, None)])
def test_a_span_with_no_frame_is_refused(tmp_path, encode, start, end):
    with pytest.raises(InputError, match="Mend start and end"):
        open_video(encode(tmp_path / "short.mp4", cards(np.arange(25) / 25)), start, end)


@pytest.mark.parametrize(("name", "container"), [("a.mp4", {}), ("b.mp4", {"movflags": "+faststart"}), ("c.mkv", {})])
def test_a_truncated_file_is_refused_at_once(tmp_path, encode, name, container):
    rng = np.random.default_rng(0)
    noise = ((index / 25, rng.integers(256, size=(64, 96, 3), dtype=np.uint8)) for index in range(75))
    path = encode(tmp_path / name, noise, container=container)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{name}.*truncated.*again"):
        open_video(path)


@pytest.mark.parametrize("content", [b"", b"frame,x,y\n0,1,2\n"])
def test_a_file_that_is_no_video_is_refused(tmp_path, content):
    (tmp_path / "rally.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"rally\.mp4: is not a readable video"):
        open_video(tmp_path / "rally.mp4")


def write_sound(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode())


OTHER_KINDS = {
    "download.mp4": (b"<html>Not found</html>", "a web page"),
    "draw.pdf": (b"%PDF-1.4\n", "a PDF"),
    "notes.txt": (b"Second set, windy.\n" * 999, "a text file"),
    "ball.csv": (b"frame,x,y\n0,1,2\n", "a text file or a table"),
    "poses.npz": (lambda path: np.savez(path, boxes=np.zeros(3)), "a NumPy file"),
    "court.jpg": (lambda path: cv2.imwrite(str(path), card(0)), "a picture"),
    "court.png": (lambda path: cv2.imwrite(str(path), card(0)), "a picture"),
    "sound.mp4": (write_sound, "a sound file"),
}


@pytest.mark.parametrize("name", OTHER_KINDS)
def test_a_file_of_another_kind_is_named_as_what_it_is(tmp_path, name):
    content, kind = OTHER_KINDS[name]
    content(tmp_path / name) if callable(content) else (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: is {kind}"):
        open_video(tmp_path / name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.mp4: there is no such video"):
        open_video(tmp_path / "gone.mp4")


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([(index / 25, card(0, (32, 32))) for index in range(3)], "32x32"),
        ([(0.0, card(0))], "single picture"),
        ([(5.0 * index, card(0)) for index in range(3)], "0.2 fps"),
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, encode, frames, cause):
    with pytest.raises(InputError, match=cause):
        open_video(encode(tmp_path / "odd.mp4", frames))


def test_what_is_written_reads_back_under_an_awkward_name(tmp_path):
    path = tmp_path / "Zoë's 1st: serve.mp4"
    write_video(path, ((index / 50, card(index, (97, 65))) for index in range(5)), 50)
    video = open_video(path)
    assert (video.fps, video.width, video.height, video.expected_frames) == (50, 96, 64, 5)
    assert next(video.frames()).rgb()[4, 4] == pytest.approx(ORANGE, abs=6)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_part_of_a_timeline_is_found_by_its_time_alone(tmp_path, encode, suffix):
    times = np.append(np.arange(60) / 10, 6 + np.arange(120) / 20)
    video = open_video(encode(tmp_path / f"long{suffix}", cards(times), g="15", bf="2"))
    part = measure_timeline(video).between(9, 9.3)
    frames = list(video.over(part).frames())
    assert [frame.index for frame in frames] == list(range(120, 126))
    assert [frame.rgb()[40, 40, 0] for frame in frames] == pytest.approx(20 + part.frames, abs=1.5)
    assert video.is_seekable
