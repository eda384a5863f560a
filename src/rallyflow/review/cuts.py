"""Short videos of chosen tennis points, made from a clip's results for the report's button and for `rallyflow cut`."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any, Self

import av

from rallyflow.errors import InputError
from rallyflow.match.points import Match
from rallyflow.progress import listener
from rallyflow.report.highlights import TO_SEND, write_plays
from rallyflow.report.plays import Play, list_plays, teams_of
from rallyflow.review.clip import result_of
from rallyflow.sheets.rows import ClipRow
from rallyflow.shots.files import read_shots
from rallyflow.study import outputs
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline

NEEDED = (outputs.PROBE, outputs.TIMELINE, outputs.MATCH, outputs.SHOTS)


@dataclass(frozen=True)
class StoredPlays:
    """A clip's tennis points and rallies, as the workflow last wrote them."""

    row: ClipRow
    teams: list[str]
    plays: list[Play]

    @classmethod
    def read(cls, row: ClipRow) -> Self:
        if not (row.video and all(result_of(row, output) for output in NEEDED)):
            raise InputError(f"{row.clip} has no video with points or rallies. Update the results first.")
        match, shots = (Path(output.format(clip=row.clip)) for output in (outputs.MATCH, outputs.SHOTS))
        stored = Match.load(match, tuple(read_shots(shots)))
        return cls(row, teams_of(stored), list_plays(stored))

    def write(self, plays: Sequence[Play], path: Path, threads: int = 1) -> None:
        probe, timeline = (Path(output.format(clip=self.row.clip)) for output in (outputs.PROBE, outputs.TIMELINE))
        video = reopen_video(Path(str(self.row.video)), probe)
        write_plays(video, Timeline.load(timeline), plays, self.teams, path, TO_SEND, threads)


class _UnwantedError(Exception):
    """The exception that cancels the encoding of a video of chosen points, because another was asked for."""


class Cutting:
    """A video of chosen tennis points that is being encoded in the background, in its own temporary folder."""

    def __init__(self, row: ClipRow, starts: set[float]) -> None:
        """Start encoding a video of the tennis points that begin at `starts` seconds. Their numbers may change."""
        stored = StoredPlays.read(row)
        plays = [play for play in stored.plays if play.start in starts]
        if not starts or len(plays) < len(starts):
            raise InputError("These points are not in the results any more. Load the report again.")
        self._folder = tempfile.TemporaryDirectory(prefix="rallyflow-")
        self.path = Path(self._folder.name, "cut.mp4")
        self.is_wanted = True
        self.state: dict[str, Any] = {"share": 0.0, "isReady": False, "failure": None}
        Thread(target=self._make, args=(stored, plays), daemon=True).start()

    def _make(self, stored: StoredPlays, plays: Sequence[Play]) -> None:
        listener.set(self._tell)
        try:
            stored.write(plays, self.path)
            self.state |= {"share": 1.0, "isReady": True}
        except (InputError, OSError, av.FFmpegError, _UnwantedError) as error:
            self.state["failure"] = str(error)

    def _tell(self, share: float) -> None:
        if not self.is_wanted:
            raise _UnwantedError("Another video was asked for.")
        self.state["share"] = share
