"""Read a video's frames, upright and timed by their timestamps: all of a span, or only chosen ones."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count, pairwise
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.video import limits
from rallyflow.video.chapters import chapters_of
from rallyflow.video.decoder import Decoder, Picture, Run
from rallyflow.video.frame import Frame
from rallyflow.video.parts import Part
from rallyflow.video.probe import MAX_REORDERING, Orientation, probe, refuse_as_other_kind
from rallyflow.video.timeline import TIME_ROUNDING, Timeline


@dataclass(frozen=True)
class Video:
    """A video and the span of it to read. Times are real-time seconds, and sizes are upright, in square pixels."""

    path: Path
    """The path of the video file, or of the first of its chapters."""
    fps: float
    """The mean frame rate at which the video was filmed. Frames need not be evenly spaced: use their times."""
    width: int
    height: int
    duration: float
    """The whole recording's duration in seconds; 0 for a long raw stream, which does not say."""
    parts: tuple[Part, ...]
    start: float = 0.0
    end: float | None = None
    orientation: Orientation = field(default_factory=Orientation)
    slow_motion: float = 1.0
    """How many times slower than life the file plays."""
    first_frame: int | None = None
    """The number of the span's first frame, where it is known. Otherwise all packets before it are read and counted."""

    @property
    def is_seekable(self) -> bool:
        """Whether a frame can be found by its time, without decoding all before it."""
        return self.duration > 0 and all(part.is_seekable for part in self.parts)

    @property
    def is_as_stored(self) -> bool:
        """Whether a video player that is given the file shows the same frames as we read, at the same times."""
        first = self.parts[0]
        is_altered = first.stamps_in_decoding_order or first.is_interlaced or self.slow_motion != 1
        return len(self.parts) == 1 and first.is_seekable and not is_altered

    @property
    def facts(self) -> dict[str, float]:
        """The video's rate, size, length and other facts, which a study stores and plans by."""
        return {
            "fps": self.fps,
            "width": self.width,
            "height": self.height,
            "duration": self.duration,
            "frames": self.expected_frames,
            "is_seekable": self.is_seekable,
            "slow_motion": self.slow_motion,
            "chapters": len({part.path for part in self.parts}),
        }

    @property
    def expected_frames(self) -> int:
        """The estimated number of frames in the span of the video that is read."""
        end = self.duration if self.end is None else min(self.end, self.duration)
        return max(round((end - self.start) * self.fps), 0)

    def over(self, timeline: Timeline) -> "Video":
        """This video, with its span narrowed to just the timeline's frames."""
        first, last = timeline.time[[0, -1]].tolist()
        return replace(self, start=first, end=last + 2 * TIME_ROUNDING, first_frame=timeline.first_frame)

    def frames(self, threads: int = 1, *, deblock: bool = True) -> Iterator[Frame]:
        """Decode the video's span, frame by frame. Deblocking is a quarter of the work, and barely shows if small."""
        return (frame for _, _, frame in self.skim(lambda _: True, threads, deblock=deblock) if frame)

    def skim(
        self, wants: Callable[[float], bool], threads: int = 1, *, deblock: bool = True
    ) -> Iterator[tuple[int, float, Frame | None]]:
        """The number, the time and, where wanted, the picture of each frame of the video's span.

        `wants` is asked about each time, some frames ahead. A frame that is not wanted has None, unless it had to be
        decoded for others.
        """
        numbers, converters = count(self._first_number()), (VideoReformatter(), VideoReformatter())
        run = Run(self.start, np.inf if self.end is None else self.end - TIME_ROUNDING, wants)
        for time, raw in self._pictures([run], threads, deblock):
            number = next(numbers)
            yield number, time, Frame(number, time, raw, self._size, self.orientation, *converters) if raw else None

    def read(
        self, timeline: Timeline, rows: Iterable[int], threads: int = 1, *, deblock: bool = True
    ) -> Iterator[Frame]:
        """The frames at chosen rows of a timeline of this video, in rising order, whatever the span.

        It seeks wherever a key frame lies between two rows, and passes over the frames that no other depends on. So
        one of `timeline.key_rows` costs one decoding, and a run of rows what leads up to it from the key frame before.
        """
        chosen = np.unique(np.fromiter(rows, int))
        times, converters = timeline.time[chosen], (VideoReformatter(), VideoReformatter())
        is_after_key = np.diff(timeline.key_rows.searchsorted(chosen, "right")) > 0
        is_seek = is_after_key & (np.diff(chosen) > MAX_REORDERING) & self.is_seekable
        groups = np.split(times, np.flatnonzero(is_seek) + 1)
        pictures = self._pictures([Run.of(group) for group in groups if len(group)], threads, deblock)
        for row, due in zip(chosen.tolist(), times.tolist(), strict=True):
            time, raw = next((each for each in pictures if each[0] > due - TIME_ROUNDING), (np.inf, None))
            if raw is None or time > due + TIME_ROUNDING:
                raise InputError(f"{self.path}: has no frame at {due:.3f} s, as its timeline has. Measure that again.")
            yield Frame(timeline.first_frame + row, due, raw, self._size, self.orientation, *converters)

    @property
    def _size(self) -> tuple[int, int]:
        return self.width, self.height

    def _pictures(self, runs: Sequence[Run], threads: int, deblock: bool) -> Iterator[Picture]:
        """Decode some runs of frames, across the parts of the recording: each frame's time and picture, in order."""
        starts = [part.start / self.slow_motion - TIME_ROUNDING for part in self.parts]
        for part, (start, end) in zip(self.parts, pairwise([*starts, np.inf]), strict=True):
            if within := [run for run in runs if run.start < end and run.end > start + TIME_ROUNDING]:
                with self._decoder(part, threads, deblock) as decoder:
                    for run in within:
                        yield from decoder.pictures(run)

    def _first_number(self) -> int:
        if self.first_frame is not None:
            return self.first_frame
        number = 0
        for part in self.parts:
            if part.start / self.slow_motion < self.start - TIME_ROUNDING:
                with self._decoder(part) as decoder:
                    number += decoder.count_before(self.start)
        return number

    @contextmanager
    def _decoder(self, part: Part, threads: int = 1, deblock: bool = True) -> Iterator[Decoder]:
        decoder = Decoder(part, self.slow_motion, threads, deblock)
        try:
            yield decoder
        except av.FFmpegError as error:
            raise InputError(
                f"{part.path}: is damaged after {decoder.reached:.1f} s. "
                "Copy it again, or set end in clips.tsv to stop there."
            ) from error
        finally:
            decoder.close()


def open_video(
    path: Path,
    start: float = 0.0,
    end: float | None = None,
    slow_motion: float | None = None,
    chapters: int | None = None,
) -> Video:
    """Open a span of a video, after a quick check that it can be read. A file of another kind is refused as what it is.

    By default `slow_motion` is what its tags say, and all the `chapters` that follow the file are part of it.
    """
    if not path.is_file():
        raise InputError(f"{path}: there is no such video file. Check the path.")
    # FFmpeg would take a relative name with a colon for an address.
    found = probe(chapters_of(path.absolute())[:chapters])
    path, last, fps = found.parts[0].path, found.parts[-1], found.parts[0].fps
    if round((duration := last.start + last.duration) * fps) == 1:
        refuse_as_other_kind(path)
        raise InputError(f"{path}: is a single picture. Name a video.")
    slowed = slow_motion or found.slow_motion
    video = Video(
        path, fps * slowed, *found.size, duration / slowed, found.parts, start, end, found.orientation, slowed
    )
    _check_limits(video)
    _check_span(video)
    return video


def reopen_video(path: Path, facts: Path, start: float = 0.0, end: float | None = None) -> Video:
    """Open a span of a study's video, with the slow motion and the chapters that its stored `Video.facts` state."""
    stated = read_json(facts)
    return open_video(path, start, end, stated["slow_motion"], stated["chapters"])


def _check_limits(video: Video) -> None:
    if not all(limits.MIN_SIDE <= side <= limits.MAX_SIDE for side in (video.width, video.height)):
        raise InputError(
            f"{video.path}: is {video.width}x{video.height}. "
            f"Export it with sides of {limits.MIN_SIDE} to {limits.MAX_SIDE} pixels."
        )
    if not limits.MIN_FPS <= video.fps <= limits.MAX_FPS:
        raise InputError(f"{video.path}: has {video.fps:g} fps. Export it at {limits.MIN_FPS} to {limits.MAX_FPS}.")
    if video.duration > limits.MAX_HOURS * 3600 or video.duration * video.fps > limits.MAX_FRAMES:
        raise InputError(
            f"{video.path}: lasts {video.duration / 3600:.1f} hours. "
            f"Split it into files of at most {limits.MAX_HOURS} hours and {limits.MAX_FRAMES:,} frames."
        )


def _check_span(video: Video) -> None:
    if video.start < 0 or (video.duration and not video.expected_frames):
        end = "its end" if video.end is None else f"{video.end:g} s"
        raise InputError(
            f"{video.path}: lasts {video.duration:.2f} s and has no frame from {video.start:g} s to {end}. "
            "Mend start and end in clips.tsv."
        )
