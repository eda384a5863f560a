"""A proxy copy of a clip's video that any browser plays and seeks quickly, with the frames that rallyflow reads."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from threading import Thread

import av

from rallyflow.errors import InputError
from rallyflow.report.canvas import Canvas
from rallyflow.report.cutting import shrunk
from rallyflow.study.provenance import sampled_digest, short_hash
from rallyflow.video.reader import Video
from rallyflow.video.sound import span_sound
from rallyflow.video.writer import encode_video

PROXIES = Path("proxies")
LONG_SIDE = 1280
X264_OPTIONS = {"crf": "24", "preset": "superfast", "tune": "fastdecode", "bf": "0", "g": "15"}
"""x264's options for the editor's copy: a far ball survives this rate factor, and no seek decodes over 15 frames."""


class Proxy:
    """The editor's proxy copy of a video, encoded in the background and kept in the study. It starts with the span."""

    def __init__(self, clip: str, video: Video) -> None:
        self.video = video
        identity = short_hash(f"{sampled_digest(video.path)} {video.start} {video.end}".encode())
        self.path = PROXIES / clip / f"{identity}.mp4"
        self.share = 0.0
        """The share of a proxy video's encoding that is done, from 0 to 1."""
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
        """Delete a clip's old and half-made proxy videos. In a read-only study, use a temporary folder."""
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
