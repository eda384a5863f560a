"""Encode excerpts of a clip as one video. Its first frame is at time 0, as browsers differ on any other."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path

import av

from rallyflow.progress import progress
from rallyflow.report.canvas import Canvas
from rallyflow.report.excerpts import Excerpt, excerpts_of_piece
from rallyflow.video.frame import Frame
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import Video
from rallyflow.video.sound import SAMPLE_RATE, Sound, read_sound
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import Chapter, encode_video, join_videos

X264_OPTIONS = {"bf": "0", "g": "50"}
"""x264's options for a cut video: no B-frames, so that pieces can be joined as they are, and frequent key frames."""
FAR_S = 20.0
"""Seconds between two excerpts of a video from which seeking in its audio is quicker than decoding through it."""

Draw = Callable[[Canvas, int, float], None]
"""A function that draws on a video frame, given its canvas, its frame number and its scale."""


@dataclass(frozen=True)
class Quality:
    long_side: int
    """The most pixels along the longer side of an encoded video."""
    x264_options: dict[str, str]


LIGHT_COPY = Quality(640, {"crf": "27", "preset": "superfast"})
"""The size and quality of the report's copy of a video that browsers cannot play. It must be quick to encode."""
SHARED = Quality(960, {"crf": "28", "preset": "veryfast"})
"""The size and quality of the shared report's video of the rallies: the ball can be seen, and the file is small."""


def shrunk(video: Video, long_side: int) -> tuple[float, tuple[int, int]]:
    """The scale at which a video's longer side is at most `long_side` pixels, and its even width and height then."""
    scale = min(long_side / max(video.width, video.height), 1)
    return scale, (2 * round(video.width * scale / 2), 2 * round(video.height * scale / 2))


@dataclass(frozen=True)
class Cut:
    """A video that is cut from a clip: the clip's excerpts that it shows, in order."""

    video: Video
    timeline: Timeline
    excerpts: Sequence[Excerpt]

    def piece(self, piece: Piece) -> "Cut":
        return replace(self, excerpts=excerpts_of_piece(self.timeline, self.excerpts, piece))

    def frames(self, threads: int = 1) -> Iterator[tuple[float, Frame]]:
        """Each frame of a cut video's excerpts, with its time in seconds from the first frame."""
        rows = [frame - self.timeline.first_frame for excerpt in self.excerpts for frame in excerpt.frames]
        origins = (excerpt.origin + self.excerpts[0].shown_at for excerpt in self.excerpts for _ in excerpt.frames)
        for frame in progress(self.video.read(self.timeline, rows, threads), "Encoding", len(rows)):
            yield max(frame.time - next(origins), 0), frame

    def sound(self) -> Sound | None:
        """The audio of a cut video's excerpts, timed as in the cut video. None for a video that has no audio."""
        if read_sound(self.video) is None:
            return None
        far = (n for n, (one, other) in enumerate(pairwise(self.excerpts), 1) if other.start - one.end > FAR_S)
        groups = (self.excerpts[first:stop] for first, stop in pairwise([0, *far, len(self.excerpts)]))
        return chain.from_iterable(map(self._cut_sound, groups))

    def shown_at(self, time: float) -> float:
        """Convert a clip's time to seconds in the video cut from it. A time cut out gives the next one shown."""
        index = min(bisect_right(self.excerpts, time, key=lambda excerpt: excerpt.end), len(self.excerpts) - 1)
        excerpt = self.excerpts[index]
        return min(max(time, excerpt.start), excerpt.end) - excerpt.origin

    def write(self, path: Path, quality: Quality, threads: int, draw: Draw, chapters: Sequence[Chapter]) -> None:
        """Encode a cut video, with its picture, its audio and its chapters."""
        pictures = self._pictures(quality, threads, draw)
        encode_video(path, pictures, self.video.fps, quality.x264_options, self.sound(), chapters)

    def write_piece(self, path: Path, quality: Quality, threads: int = 1, draw: Draw | None = None) -> None:
        """Encode one piece of a cut video without audio, for `join` to put together with the others."""
        pictures = self._pictures(quality, threads, draw)
        encode_video(path, pictures, self.video.fps, X264_OPTIONS | quality.x264_options, None)

    def join(self, pieces: Sequence[Path], path: Path) -> None:
        """Join the encoded pieces of a cut video into one file without re-encoding, and add the audio."""
        firsts = (self.piece(Piece(number, len(pieces))).excerpts[0] for number in range(len(pieces)))
        by_start = {first.shown_at: piece for first, piece in zip(firsts, pieces, strict=True)}  # Drops the repeats.
        join_videos(path, {piece: start for start, piece in by_start.items()}, self.sound())

    def _pictures(self, quality: Quality, threads: int, draw: Draw | None) -> Iterator[tuple[float, av.VideoFrame]]:
        scale, size = shrunk(self.video, quality.long_side)
        for time, frame in self.frames(threads):
            canvas = Canvas(frame.planes(size))
            if draw:
                draw(canvas, frame.index, scale)
            yield time, canvas.to_frame(frame.raw.colorspace)

    def _cut_sound(self, excerpts: Sequence[Excerpt]) -> Sound:
        ends = [excerpt.end for excerpt in excerpts]
        for time, samples in read_sound(replace(self.video, start=excerpts[0].start)) or ():
            if time >= ends[-1]:
                return
            for excerpt in islice(excerpts, bisect_right(ends, time), None):
                first, last = (max(round((edge - time) * SAMPLE_RATE), 0) for edge in (excerpt.start, excerpt.end))
                if first >= samples.shape[1]:
                    break
                yield time + first / SAMPLE_RATE - excerpt.origin, samples[:, first:last]
