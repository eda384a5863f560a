"""The labelled tracks on which the event decoders are scored."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from shots_footage import Stages

from rallyflow.ball.files import read_track
from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Event
from rallyflow.events.reading import read_events
from rallyflow.players.files import has_poses, read_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.video.onsets import Onsets, find_onsets
from rallyflow.video.reader import open_video
from rallyflow.video.sound import read_sound

DEVELOPMENT = ("tennis_demo3", "felix", "clay_am_40s", "hard_pro_40s")
TRACKNET_FPS = 30.0
"""The label files state no rate; their videos are at 25 or 30."""


@dataclass(frozen=True)
class Clip:
    name: str
    track: BallTrack
    annotated: tuple[Event, ...]
    poses: PlayerPoses | None = None
    cameras: CourtCameras | None = None
    onsets: Onsets | None = None


def fixture(data: Path, name: str) -> Clip:
    path = data / "tracks" / f"{name}_event.json"
    labels = read_events(data / "benchmark/data/gt" / f"{name.removesuffix('_with_poses')}.events_gt.json")
    return Clip(name, read_track(path), labels.events, read_poses(path) if has_poses(path) else None)


def tracknet(data: Path, games: Iterable[int]) -> list[Clip]:
    paths = [path for game in games for path in sorted(data.glob(f"tracknet/labels/game{game}/*/Label.csv"))]
    return [
        Clip(
            "_".join(path.parts[-3:-1]),
            read_track(path, TRACKNET_FPS, 1280, 720),
            read_events(path, TRACKNET_FPS).events,
        )
        for path in paths
    ]


def roland_garros(data: Path) -> list[Clip]:
    clips = []
    for path in sorted(data.glob("roland_garros/*.json")):
        rows = {int(frame): row for frame, row in json.loads(path.read_text()).items()}
        frames = range(min(rows), max(rows) + 1)
        xy = np.array([(rows[f]["x"], rows[f]["y"]) if f in rows else (None, None) for f in frames], float)
        track = BallTrack(np.array(frames) / 50, xy, np.isfinite(xy[:, 0]), 50.0, 1920, 1080, frames[0])
        marks = {frame: row["action"] for frame, row in sorted(rows.items()) if row["action"] != "air"}
        events = tuple(Event(frame, frame / 50, "H" if action == "hit" else "B") for frame, action in marks.items())
        clips.append(Clip(path.stem, track, events))
    return clips


def from_video(video: Path, labels: Path) -> Clip:
    """A video through our own ball tracker, court finder, pose estimator and onset detector."""
    stages = Stages(video)
    annotated = read_events(labels, stages.video.fps).events
    name = video.parent.name if video.stem == "video" else video.stem
    return Clip(name, stages.track, annotated, stages.poses, stages.cameras, stages.onsets)


def game_videos(data: Path, game: int) -> list[Clip]:
    folders = sorted(data.glob(f"tracknet/video/game{game}_*"))
    return [from_video(folder / "video.mp4", folder / "Label.csv") for folder in folders]


def court_level(data: Path) -> list[Clip]:
    return [from_video(data / "footage" / f"{path.stem}.mp4", path) for path in sorted(data.glob("court_level/*.json"))]


def with_far_hits_hidden(clip: Clip, data: Path, seconds: float = 0.3) -> Clip:
    """A court-level clip with no ball for this long on each side of every far hit."""
    labels, track = json.loads((data / "court_level" / f"{clip.name}.json").read_text())["events"], clip.track
    hits = track.time[[event["frame"] for event in labels if (event["label"], event["side"]) == ("H", "far")]]
    is_kept = (np.abs(track.time[:, None] - hits) > seconds).all(axis=1)
    xy = np.where(is_kept[:, None], track.xy, np.nan)
    return replace(clip, track=replace(track, xy=xy, detected=track.detected & is_kept))


def with_sound(clip: Clip, video: Path, shift: float = 0.0) -> Clip:
    """The clip with this video's sound, which is made this many seconds later, and cut to the clip's length."""
    sound = ((time + shift, samples) for time, samples in read_sound(open_video(video)) or ())
    return replace(clip, onsets=find_onsets(sound, end=clip.track.time[-1]))


def marked_once(clip: Clip) -> Clip:
    """TrackNet marks some contacts in two or three frames in a row. This keeps the first."""
    marks = {(event.frame, event.label) for event in clip.annotated}
    return replace(clip, annotated=tuple(e for e in clip.annotated if (e.frame - 1, e.label) not in marks))


def with_gaps(clip: Clip, seed: int, real: float = 0.62) -> Clip:
    """The ball alone, with stretches of 0.1 to 0.6 s removed until only the share `real` of the frames is left."""
    rng, track = np.random.default_rng(seed), clip.track
    detected = track.detected.copy()
    while detected.mean() > real:
        start = rng.uniform(track.time[0], track.time[-1])
        detected[(track.time >= start) & (track.time < start + rng.uniform(0.1, 0.6))] = False
    gappy = replace(track, xy=np.where(detected[:, None], track.xy, np.nan), detected=detected)
    return Clip(clip.name, gappy, clip.annotated)
