"""Choose the stretches of a clip that a video cut from it shows: all of it, or its points and rallies alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rallyflow.report.plays import Play
from rallyflow.video.pieces import Piece
from rallyflow.video.timeline import Timeline, rows_between


@dataclass(frozen=True)
class Excerpt:
    """Consecutive frames of a clip, and their place in a video that is cut from it."""

    frames: range
    """An excerpt's frame numbers in the clip's own video."""
    start: float
    end: float
    """The time in seconds, in the clip's own video, at which the excerpt's last frame ends."""
    shown_at: float
    """The time in seconds at which the excerpt starts in the cut video."""

    @property
    def origin(self) -> float:
        """The offset in seconds from the excerpt's times in the cut video to those in the clip's own."""
        return self.start - self.shown_at


def choose_excerpts(timeline: Timeline, plays: Sequence[Play] | None = None) -> list[Excerpt]:
    """The excerpts of a clip that show these points and rallies, with their margins. With None, the whole clip."""
    if plays is None:
        return _in_a_row(timeline, [range(len(timeline))])
    return _excerpts_of(timeline, [stretch for play in plays for stretch in play.stretches])


def _excerpts_of(timeline: Timeline, seconds: Iterable[Sequence[float]]) -> list[Excerpt]:
    """The excerpts of a clip for some (start, end) pairs in seconds, joined where they touch.

    If they hold no frame, the clip's first frame stands alone, as a video must have one.
    """
    stretches: list[range] = []
    for start, end in seconds:
        rows = rows_between(timeline.time, start, end)
        if stretches and rows.start <= stretches[-1].stop:
            stretches[-1] = range(stretches[-1].start, rows.stop)
        elif rows.start < rows.stop:
            stretches.append(range(rows.start, rows.stop))
    return _in_a_row(timeline, stretches or [range(1)])


def excerpts_of_piece(timeline: Timeline, excerpts: Sequence[Excerpt], piece: Piece) -> list[Excerpt]:
    """The excerpts that one encoding job makes of a cut video: an equal share of its frames, at their final times.

    With fewer frames than pieces, a piece that would have none repeats the next piece's first.
    """
    total = sum(len(excerpt.frames) for excerpt in excerpts)
    first, stop = (total * number // piece.of for number in (piece.number, piece.number + 1))
    stop, stretches, shown_at = max(stop, first + 1), list[range](), 0.0
    for excerpt in excerpts:
        if frames := excerpt.frames[max(first, 0) : max(stop, 0)]:
            rows = range(frames.start - timeline.first_frame, frames.stop - timeline.first_frame)
            shown_at = shown_at if stretches else float(timeline.time[rows.start]) - excerpt.origin
            stretches.append(rows)
        first, stop = first - len(excerpt.frames), stop - len(excerpt.frames)
    return _in_a_row(timeline, stretches, shown_at)


def _in_a_row(timeline: Timeline, stretches: Sequence[range], shown_at: float = 0.0) -> list[Excerpt]:
    """The excerpts for some ranges of a clip's frames, placed one right after the other in a cut video."""
    excerpts = []
    for rows in stretches:
        start = float(timeline.time[rows.start])
        end = float(timeline.time[rows.stop] if rows.stop < len(timeline) else timeline.time[-1] + 1 / timeline.fps)
        frames = range(timeline.first_frame + rows.start, timeline.first_frame + rows.stop)
        excerpts.append(Excerpt(frames, start, end, shown_at))
        shown_at += end - start
    return excerpts
