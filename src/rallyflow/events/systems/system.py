"""The protocol that every event detector follows, and the inputs that it is given."""

from abc import abstractmethod
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from rallyflow.device import Device
from rallyflow.errors import InputError
from rallyflow.events.event import Events
from rallyflow.settings import Settings

if TYPE_CHECKING:
    from rallyflow.ball.track import BallTrack
    from rallyflow.court.cameras import CourtCameras
    from rallyflow.players.poses import PlayerPoses
    from rallyflow.video.onsets import Onsets
    from rallyflow.video.reader import Video
    from rallyflow.video.timeline import Timeline

Input = Literal["track", "poses", "sound", "court", "video", "parts", "checkpoint"]


class Clip(SimpleNamespace):
    """The inputs that an event detector is given of one clip: those that it `reads`, and threads, device and cache."""

    track: "BallTrack"
    """The ball's track, with the margins of the clip's span. Events that a detector finds in those are dropped."""
    poses: "PlayerPoses | None"
    """The players' poses; None where the clip has none, or the study turns them off."""
    onsets: "Onsets | None"
    """The onsets of the clip's sound; None where the clip has no video."""
    cameras: "CourtCameras | None"
    """Each frame's camera in court coordinates; None where the clip has neither a video nor corners."""
    video: "Video"
    timeline: "Timeline"
    """The timeline of the video's frames, which an event detector gets whenever it reads the video."""
    parts: list[Events]
    """The events of the other detectors that this one combines, in the order of `System.parts`."""
    checkpoint: Path
    """The spotter's weights, as trained for this clip."""
    threads: int
    device: Device
    cache: Path
    """The event detector's cache folder, which outlasts runs, for answers that were paid for. It may not exist yet."""


class Cost(NamedTuple):
    """The cluster memory and time that an event detector needs for each thousand frames, beyond a fixed share.

    The frames are those of 720p video, or of the track where it reads no video.
    """

    memory_mb: float = 2.5
    minutes: float = 0.01
    fixed_memory_mb: float = 600


class System(Settings):
    """An event detector. Its fields are its section of config.yaml.

    Every plan imports every system, so import anything heavy inside `detect`.
    """

    name: ClassVar[str]
    """The event detector's name: in `events.systems`, in its outputs' names, and as its section of config.yaml."""
    reads: ClassVar[tuple[Input, ...]]
    """The inputs that the event detector reads, and that a clip must have. Poses, sound and the court are optional."""
    is_local: ClassVar[bool] = False
    """Whether the detector's job runs where Snakemake does, never on a cluster's node: it is brief, or goes online."""

    @abstractmethod
    def detect(self, clip: Clip) -> Events:
        """The clip's bounces and hits, in the whole video's frame numbers and times."""

    def events_in_span(self, clip: Clip, start: float, end: float | None) -> Events:
        """The clip's bounces and hits from `start` to `end` seconds, without those in the track's margins."""
        events = self.detect(clip)
        return events.in_frames(*clip.track.between(start, end).frames[[0, -1]]) if "track" in self.reads else events

    @property
    def cost(self) -> Cost:
        return Cost()

    def check(self) -> None:
        """Raise InputError, before any job, if the detector cannot run with these settings or this install."""

    def parts(self, camera: str | None) -> list[str]:
        """The names of the detectors that this one combines, for a clip with this value in its `camera` column."""
        return []

    def every_part(self) -> Iterable[str]:
        """The names of the detectors that this one combines on any clip."""
        return self.parts(None)


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise InputError(f"the system {extra} needs {module}. In rallyflow's folder, run: pip install '.[{extra}]'")
