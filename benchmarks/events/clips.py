"""The labelled tracks on which the event decoders are scored, and ways to make them harder."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.footage import footage
from rallyflow.ball.files import read_track
from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Event
from rallyflow.events.reading import read_events
from rallyflow.files import read_json
from rallyflow.players.files import has_poses, read_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.video.onsets import Onsets

DEVELOPMENT = ("tennis_demo3", "felix", "clay_am_40s", "hard_pro_40s")
"""The event benchmark's development clips. Only the first has poses."""
TRACKNET_FPS = 30.0
"""The frame rate taken for TrackNet's labels, which state none. Their videos are at 25 or 30."""
ROLAND_GARROS_FPS = 50.0
"""The frame rate that fits the Roland Garros tracks, which state none."""
HIDDEN_S = 0.3
"""Seconds on each side of a far hit for which the ball is hidden."""
GAP_S = (0.1, 0.6)
"""The seconds of the shortest and of the longest gap that is cut into a track."""
LEFT_BY_GAPS = 0.62
"""The share of a track's frames that still have a detection after gaps are cut."""


@dataclass(frozen=True)
class LabelledClip:
    """All that a decoder reads of a clip, and the events that it should find."""

    track: BallTrack
    annotated: tuple[Event, ...]
    poses: PlayerPoses | None = None
    cameras: CourtCameras | None = None
    onsets: Onsets | None = None


def development(data: Path) -> list[LabelledClip]:
    """The event benchmark's development tracks, in the order of `DEVELOPMENT`."""
    clips = []
    for name in DEVELOPMENT:
        path, labels = data / f"tracks/{name}_event.json", data / f"benchmark/data/gt/{name}.events_gt.json"
        poses = read_poses(path) if has_poses(path) else None
        clips.append(LabelledClip(read_track(path), read_events(labels).events, poses))
    return clips


def tracknet(data: Path, games: Iterable[int]) -> list[LabelledClip]:
    """TrackNet's tracks of these games. Of a contact that is marked in several frames in a row, the first is kept."""
    clips = []
    for path in (path for game in games for path in sorted(data.glob(f"tracknet/labels/game{game}/*/Label.csv"))):
        events = read_events(path, TRACKNET_FPS).events
        marks = {(event.frame, event.label) for event in events}
        once = tuple(event for event in events if (event.frame - 1, event.label) not in marks)
        clips.append(LabelledClip(read_track(path, TRACKNET_FPS, 1280, 720), once))
    return clips


def roland_garros(data: Path) -> list[LabelledClip]:
    """The noisy tracks of points at Roland Garros."""
    clips, fps = [], ROLAND_GARROS_FPS
    for path in sorted(data.glob("roland_garros/*.json")):
        rows = {int(frame): row for frame, row in read_json(path).items()}
        frames = range(min(rows), max(rows) + 1)
        xy = np.array([(rows[f]["x"], rows[f]["y"]) if f in rows else (None, None) for f in frames], float)
        track = BallTrack(np.array(frames) / fps, xy, np.isfinite(xy[:, 0]), fps, 1920, 1080, frames[0])
        marks = {frame: row["action"] for frame, row in sorted(rows.items()) if row["action"] != "air"}
        events = tuple(Event(frame, frame / fps, "H" if action == "hit" else "B") for frame, action in marks.items())
        clips.append(LabelledClip(track, events))
    return clips


def game_9_videos(data: Path) -> list[LabelledClip]:
    """TrackNet's two videos of game 9, through our own stages."""
    folders = sorted(data.glob("tracknet/video/game9_*"))
    return [_from_video(folder / "video.mp4", folder / "Label.csv") for folder in folders]


def court_level(data: Path, *, hides_far_hits: bool = False) -> list[LabelledClip]:
    """The model-labelled videos from court level, through our own stages."""
    clips = []
    for path in sorted(data.glob("court_level/*.json")):
        clip = _from_video(data / "footage" / f"{path.stem}.mp4", path)
        far = [each["frame"] for each in read_json(path)["events"] if (each["label"], each["side"]) == ("H", "far")]
        is_clear = (np.abs(clip.track.time[:, None] - clip.track.time[far]) > HIDDEN_S).all(axis=1)
        clips.append(replace(clip, track=only_in(clip.track, is_clear)) if hides_far_hits else clip)
    return clips


def with_gaps(clip: LabelledClip, seed: int) -> LabelledClip:
    """A clip's ball alone, with random stretches removed until only `LEFT_BY_GAPS` of its frames have a detection."""
    rng, time, is_kept = np.random.default_rng(seed), clip.track.time, clip.track.detected.copy()
    while is_kept.mean() > LEFT_BY_GAPS:
        start = rng.uniform(time[0], time[-1])
        is_kept[(time >= start) & (time < start + rng.uniform(*GAP_S))] = False
    return LabelledClip(only_in(clip.track, is_kept), clip.annotated)


def only_in(track: BallTrack, is_kept: np.ndarray) -> BallTrack:
    """A track that has no ball outside the kept frames."""
    return replace(track, xy=np.where(is_kept[:, None], track.xy, np.nan), detected=track.detected & is_kept)


def _from_video(video: Path, labels: Path) -> LabelledClip:
    clip = footage(video)
    return LabelledClip(clip.track, read_events(labels, clip.video.fps).events, clip.poses, clip.cameras, clip.onsets)
