"""A copy of a clip's video that any browser plays and seeks quickly, with the frames and times that we read."""

import os
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from threading import Thread

import av
import numpy as np

from rallyflow.errors import InputError
from rallyflow.events.clock import Clock
from rallyflow.report.canvas import Canvas
from rallyflow.report.overlay import shrunk
from rallyflow.study.provenance import sampled_digest, short_hash
from rallyflow.video.probe import RATE_SAMPLE, main_stream
from rallyflow.video.reader import Video
from rallyflow.video.sound import span_sound
from rallyflow.video.writer import encode_video

PROXIES = Path("proxies")
LONG_SIDE = 1280
X264_OPTIONS = {"crf": "24", "preset": "superfast", "tune": "fastdecode", "bf": "0", "g": "15"}
"""A far ball survives this rate factor, and no seek decodes more than 15 frames."""
MAX_STEP_RATIO = 1.4
"""Of the longest frame to the shortest. Where pictures are stored out of order, Chromium takes one frame's length for
another's, and from 1.5 on a seek to the middle of a frame can then show the one before."""


def is_plain(video: Video, clock: Clock) -> bool:
    """Whether a browser that can decode this file shows the frames that we read, upright and at our times.

    Browsers differ on a first frame that is not at 0, on pictures that a trim has hidden, and on mirrors.
    """
    turn = video.orientation
    is_mirrored = turn.is_transposed == (turn.x_step == turn.y_step)
    if not video.is_as_stored or is_mirrored:
        return False
    with av.open(str(video.path), metadata_errors="ignore") as container:
        stream, steps = main_stream(container), np.diff(clock.stamps)
        if stream.codec_context.has_b_frames and len(steps) and steps.max() > MAX_STEP_RATIO * steps.min():
            return False
        packets = [packet for packet in islice(container.demux(stream), RATE_SAMPLE) if packet.size]
        stamps = [packet.pts for packet in packets if packet.pts is not None and not packet.is_discard]
        is_alone = len(container.streams.video) == 1
        return is_alone and "mp4" in container.format.name and len(stamps) == len(packets) and min(stamps) == 0


class Proxy:
    """Made in the background, and kept in the study. Its time starts at the video's `start`."""

    def __init__(self, clip: str, video: Video) -> None:
        self.video = video
        identity = short_hash(f"{sampled_digest(video.path)} {video.start} {video.end}".encode())
        self.path = PROXIES / clip / f"{identity}.mp4"
        self.share = 0.0
        """Of the work, that is done."""
        self.error: str | None = None
        self._thread: Thread | None = None
        self._elsewhere: tempfile.TemporaryDirectory[str] | None = None

    def start(self) -> None:
        if not (self.path.exists() or (self._thread and self._thread.is_alive())):
            self.error, self._thread = None, Thread(target=self._make, daemon=True)
            self._thread.start()

    def _make(self) -> None:
        try:
            self._find_place()
            draft = self.path.with_suffix(f".{os.getpid()}.part")
            encode_video(draft, self._frames(), self.video.fps, X264_OPTIONS, span_sound(self.video))
            draft.replace(self.path)
        except (InputError, OSError, av.FFmpegError) as error:
            self.error = str(error)

    def _find_place(self) -> None:
        """Clear the clip's old copies, and any half-made one. A study that is read-only gets a temporary folder."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path.parent).close()
        except OSError:
            self._elsewhere = tempfile.TemporaryDirectory()
            self.path = Path(self._elsewhere.name, self.path.name)
        for old in self.path.parent.glob("[0-9a-f]" * len(self.path.stem) + ".*"):
            old.unlink()

    def _frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        _, size = shrunk(self.video, LONG_SIDE)
        for done, frame in enumerate(self.video.frames(threads=0)):
            self.share = min(done / max(self.video.expected_frames, 1), 1)
            yield max(frame.time - self.video.start, 0), Canvas(frame.planes(size)).to_frame(frame.raw.colorspace)
