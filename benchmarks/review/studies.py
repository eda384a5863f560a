"""The studies that are reviewed: a replayed set with a plain film, and three hours that repeat one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypeVar

import av
import cv2
import numpy as np

from benchmarks.points.hawkeye import match_names, read_match
from benchmarks.points.replay import PlayedPoint, replay
from benchmarks.points.style import Style
from benchmarks.registry import Folders
from benchmarks.studies import new_study, run_study
from benchmarks.viewpoints import CAMERAS, SIZE
from rallyflow.ball.files import write_track
from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Events
from rallyflow.events.writing import read_written_events, write_events
from rallyflow.files import read_json, write_json
from rallyflow.geometry.camera import Camera
from rallyflow.study import outputs
from rallyflow.synthetic.film import BALL_COLOUR
from rallyflow.synthetic.scenery import paint_court, paint_net
from rallyflow.video.pieces import pieces_of
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import encode_video, join_videos

CLIP = "match"
"""The id of each study's one clip."""
ROW = {"clip": CLIP, "video": "match.mp4", "track": "ball.csv", "players": "Ana v Bea"}
SETS = ((6, 3, "3 m"), (9, 2, "11 m"), (1, 3, "1.6 m"))
"""The match, the set and the camera of the three singles sets of 60 points. Nothing was tuned on those matches."""
SHRINK = 3
"""The factor by which the film is smaller than the replay's camera."""
X264_OPTIONS = {"preset": "ultrafast", "crf": "24", "bf": "0", "g": "50"}
LONG_S = 3 * 3600
"""The seconds of the long match."""

Record = TypeVar("Record")


@cache
def set_study(folders: Folders, index: int) -> tuple[Path, list[PlayedPoint]]:
    """A finished study of one of `SETS`, with a club's pauses, and the set's true points."""
    (match, number, view), seed = SETS[index], 1 + index
    points = [point for point in read_match(folders.data, match_names(folders.data)[match]) if point.set == number]
    style = replace(
        Style.draw(np.random.default_rng(seed)), fps=25.0, pause_s=12.0, second_serve_s=6.0, changeover_s=20.0
    )
    played = replay(points, view, seed, style)
    row = ROW | {"court": " ".join(f"{x:.2f},{y:.2f}" for x, y in played.corners / SHRINK)}
    study = new_study(folders.work / f"set_{index}", "events: {systems: [rallyarb_plus], poses: false}", clips=[row])
    track = replace(played.track, xy=played.track.xy / SHRINK, width=SIZE[0] // SHRINK, height=SIZE[1] // SHRINK)
    camera = replace(CAMERAS[view], focal=CAMERAS[view].focal / SHRINK, centre=CAMERAS[view].centre / SHRINK)
    write_track(track, study / ROW["track"])
    encode_video(study / ROW["video"], _film(track, camera), track.fps, X264_OPTIONS, None)
    run_study(study)
    return study, played.points


def long_study(folders: Folders) -> Path:
    """A finished study that repeats a set's video, track and events. The flights and all after them are its own."""
    source, _ = set_study(folders, 0)
    config = f"{{video: {{piece_s: {2 * LONG_S}}}, events: {{systems: [], poses: false}}}}"
    predictions = [{"system": "ours", "clip": CLIP, "path": "events.json"}]
    study = new_study(folders.work / "long_match", config, clips=[ROW], predictions=predictions)
    own, results = (folder / "results/clips" / CLIP for folder in (source, study))
    timeline = Timeline.load(own / "timeline.npz")
    starts = (timeline.time[-1] + 1 / timeline.fps) * np.arange(np.ceil(LONG_S / timeline.time[-1]))
    for number in range(len(starts)):
        (study / f"{number}.mp4").symlink_to(source / ROW["video"])
    join_videos(study / ROW["video"], {study / f"{number}.mp4": start for number, start in enumerate(starts)}, None)
    _repeat_results(own, study, starts)
    for piece in range(len(pieces_of(read_json(results / "video.json"), 2 * LONG_S))):
        (path := study / outputs.PIECE_TIMELINE.format(clip=CLIP, piece=piece)).parent.mkdir(parents=True)
        path.touch()  # It must be there, and no page reads it.
    run_study(study, "--touch")
    run_study(study)
    return study


def _film(track: BallTrack, camera: Camera) -> Iterator[tuple[float, av.VideoFrame]]:
    """Each frame's time, and a picture of the empty court with the ball."""
    paint_net(court := paint_court(camera), camera)
    empty = cv2.cvtColor(court, cv2.COLOR_RGB2YUV_I420)
    for time, place in zip(track.time.tolist(), track.xy, strict=True):
        planes = empty.copy()
        if np.isfinite(place[0]):
            cv2.circle(planes[: track.height], place.round().astype(int), 2, BALL_COLOUR[1], cv2.FILLED, cv2.LINE_AA)
        yield time, av.VideoFrame.from_ndarray(planes, format="yuv420p")


def _repeat_results(own: Path, study: Path, starts: np.ndarray) -> None:
    """Give a study the timeline, track, cameras and events of a clip's results, repeated from each of these seconds."""

    def repeated(record: Record, *names: str) -> Record:
        return replace(record, **{name: np.concatenate([getattr(record, name)] * len(starts)) for name in names})

    (results := study / "results/clips" / CLIP).mkdir(parents=True)
    write_json(results / "video.json", open_video(study / ROW["video"]).facts)
    timeline = Timeline.load(own / "timeline.npz")
    time, keys = ((starts[:, None] + each).ravel() for each in (timeline.time, timeline.key_times))
    replace(repeated(timeline, *Timeline.ROWS), time=time, key_times=keys).save(results / "timeline.npz")
    write_track(replace(repeated(BallTrack.load(own / "track.npz"), "xy", "detected"), time=time), study / ROW["track"])
    cameras = CourtCameras.load(own / "cameras.npz")
    cameras = repeated(cameras, "rotation", "position", "focal", "centre", "distortion", "pixel_error")
    cameras.save(results / "cameras.npz")
    cameras.write_csv(results / "court.csv")
    (results / "court.jpg").write_bytes((own / "court.jpg").read_bytes())
    events = read_written_events(own / "events/rallyarb_plus.json").events
    shifted = (
        replace(e, frame=e.frame + n * len(timeline), time=e.time + at) for n, at in enumerate(starts) for e in events
    )
    write_events(Events(timeline.fps, tuple(shifted)), study / "events.json")
