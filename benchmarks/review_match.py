"""A study of three hours with 5,000 events, made by repeating a short clip's results and not by analysing it."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from rallyflow.ball.files import read_track, write_track
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.clock import Clock
from rallyflow.events.event import Events
from rallyflow.events.writing import read_written_events, write_events
from rallyflow.files import read_json, write_json
from rallyflow.players.files import read_poses, write_poses
from rallyflow.report.cutting import SHARED, Cut
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.review.annotations import Annotations, Mark, render_annotations
from rallyflow.sheets.rows import own_annotations
from rallyflow.study import outputs
from rallyflow.study.provenance import DOWNLOADS
from rallyflow.video.onsets import Onsets
from rallyflow.video.pieces import pieces_of
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import join_videos

MATCH = "match"
SECONDS = 3 * 3600
EVENTS = 5000
ANNOTATED_SHARE = 0.9
"""The rest is left to check."""
SYSTEMS = ("rallyarb", "rallyarb_plus")
PIECES = (outputs.PIECE_TIMELINE, outputs.PIECE_DETECTIONS, outputs.PIECE_POSES, outputs.PIECE_LINE_UPS)


def make_match(video: Path, clip: Path, study: Path) -> Path:
    """The shots, rallies, map, scores and report are the workflow's own. The annotations are the first system's."""
    results = study / "results/clips" / MATCH
    if (study / "results/report.html").exists():
        return study
    for folder in (results / "events", study / "config", study / "annotations"):
        folder.mkdir(parents=True)
    timeline = Timeline.load(clip / "timeline.npz")
    frames, length = len(timeline), timeline.time[-1] + 1 / timeline.fps
    starts = length * np.arange(np.ceil(SECONDS / length))
    time = (starts[:, None] + timeline.time).ravel()

    def repeated(record, *names):
        return replace(record, **{name: np.concatenate([getattr(record, name)] * len(starts)) for name in names})

    Cut(open_video(video), timeline, choose_excerpts(timeline)).write_piece(study / "clip.mp4", SHARED)
    for number in range(len(starts)):
        (study / f"{number}.mp4").symlink_to(study / "clip.mp4")
    join_videos(study / "match.mp4", {study / f"{number}.mp4": start for number, start in enumerate(starts)}, None)
    write_json(results / "video.json", open_video(study / "match.mp4").facts)
    replace(repeated(timeline, *Timeline.ROWS), time=time).save(results / "timeline.npz")
    track = replace(repeated(read_track(clip / "ball.csv"), "xy", "detected"), time=time)
    track.save(results / "track.npz")
    write_track(track, results / "ball.csv")
    poses = repeated(read_poses(clip / "poses.npz"), "keypoints", "boxes", "world", "person")
    write_poses(replace(poses, time=time), results / "poses.npz")
    cameras = CourtCameras.load(clip / "cameras.npz")
    cameras = repeated(cameras, "rotation", "position", "focal", "centre", "distortion", "pixel_error")
    cameras.save(results / "cameras.npz")
    cameras.write_csv(results / "court.csv")
    (results / "court.jpg").write_bytes((clip / "court.jpg").read_bytes())
    onsets = Onsets.load(clip / "onsets.npz")
    heard = {"time": (starts[:, None] + onsets.time).ravel(), "span": np.array([0, time[-1]])}
    replace(repeated(onsets, "strength"), **heard).save(results / "onsets.npz")

    for system in SYSTEMS:
        own = read_written_events(clip / "events" / f"{system}.json").events
        played = np.linspace(0, len(starts) - 1, -(-EVENTS // len(own))).round().astype(int).tolist()
        shifted = (replace(e, frame=e.frame + n * frames, time=e.time + starts[n]) for n in played for e in own)
        events = Events(timeline.fps, tuple(shifted))
        write_events(events, results / "events" / f"{system}.json")
    end = int(ANNOTATED_SHARE * len(time))
    marks = [Mark(**vars(event)) for event in events.in_frames(0, end - 1).events]
    annotations = Annotations(events=marks, spans=[(0, end)], started_from=system)
    (study / own_annotations(MATCH)).write_bytes(render_annotations(annotations, Clock(timeline.fps, time), {}))

    (study / "config/clips.tsv").write_text(f"clip\tvideo\n{MATCH}\tmatch.mp4\n")
    (study / "config/config.yaml").write_text(f"video: {{piece_s: {2 * SECONDS}}}")
    pieces = range(len(pieces_of(read_json(results / "video.json"), 2 * SECONDS)))
    for path in (
        *(each.format(clip=MATCH) for each in (outputs.DETECTIONS, outputs.DETECTIONS_SIDECAR, outputs.PLAY)),
        *(outputs.EVENTS_TABLE.format(clip=MATCH, system=system) for system in SYSTEMS),
        *(each.format(clip=MATCH, piece=piece) for each in PIECES for piece in pieces),
    ):  # These must be there, and no page reads them.
        (study / path).parent.mkdir(parents=True, exist_ok=True)
        (study / path).touch()
    shutil.copytree(clip.parents[2] / DOWNLOADS, study / DOWNLOADS)
    for arguments in (["--touch"], []):
        subprocess.run(
            [sys.executable, "-m", "rallyflow.cli", "run", study, *arguments], check=True, capture_output=True
        )
    return study
