"""A study of three hours, made by repeating a set's video, track and events, and not by analysing it."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
from review_browser import RALLYFLOW
from review_set import SET

from rallyflow.ball.files import write_track
from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.event import Events
from rallyflow.events.writing import read_written_events, write_events
from rallyflow.files import read_json, write_json
from rallyflow.study import outputs
from rallyflow.video.pieces import pieces_of
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import join_videos

MATCH = "match"
SECONDS = 3 * 3600


def make_match(source: Path, study: Path) -> Path:
    """The flights, the points and the report are the workflow's own."""
    clip, results = source / "results/clips" / SET, study / "results/clips" / MATCH
    if (study / "results/report.html").exists():
        return study
    for folder in (results, study / "config"):
        folder.mkdir(parents=True)
    timeline = Timeline.load(clip / "timeline.npz")
    starts = (timeline.time[-1] + 1 / timeline.fps) * np.arange(np.ceil(SECONDS / timeline.time[-1]))
    time = (starts[:, None] + timeline.time).ravel()

    def repeated(record, *names):
        return replace(record, **{name: np.concatenate([getattr(record, name)] * len(starts)) for name in names})

    for number in range(len(starts)):
        (study / f"{number}.mp4").symlink_to(source / "set.mp4")
    join_videos(study / "match.mp4", {study / f"{number}.mp4": start for number, start in enumerate(starts)}, None)
    write_json(results / "video.json", open_video(study / "match.mp4").facts)
    keys = (starts[:, None] + timeline.key_times).ravel()
    replace(repeated(timeline, *Timeline.ROWS), time=time, key_times=keys).save(results / "timeline.npz")
    write_track(replace(repeated(BallTrack.load(clip / "track.npz"), "xy", "detected"), time=time), study / "ball.csv")
    cameras = CourtCameras.load(clip / "cameras.npz")
    cameras = repeated(cameras, "rotation", "position", "focal", "centre", "distortion", "pixel_error")
    cameras.save(results / "cameras.npz")
    cameras.write_csv(results / "court.csv")
    (results / "court.jpg").write_bytes((clip / "court.jpg").read_bytes())
    own = read_written_events(clip / "events/rallyarb_plus.json").events
    shifted = (
        replace(e, frame=e.frame + n * len(timeline), time=e.time + at) for n, at in enumerate(starts) for e in own
    )
    write_events(Events(timeline.fps, tuple(shifted)), study / "events.json")

    (study / "config/clips.tsv").write_text(f"clip\tvideo\ttrack\tplayers\n{MATCH}\tmatch.mp4\tball.csv\tAna v Bea\n")
    (study / "config/predictions.tsv").write_text(f"system\tclip\tpath\nours\t{MATCH}\tevents.json\n")
    config = f"{{video: {{piece_s: {2 * SECONDS}}}, events: {{systems: [], poses: false}}}}"
    (study / "config/config.yaml").write_text(config)
    for piece in range(len(pieces_of(read_json(results / "video.json"), 2 * SECONDS))):
        (path := study / outputs.PIECE_TIMELINE.format(clip=MATCH, piece=piece)).parent.mkdir(parents=True)
        path.touch()  # It must be there, and no page reads it.
    for arguments in (["--touch"], []):
        subprocess.run([*RALLYFLOW, "run", study, *arguments], check=True, capture_output=True)
    return study
