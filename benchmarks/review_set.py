"""A study of one of Hawk-Eye's sets: its replayed track, and a plain film of that to review it by."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from points_hawkeye import match_names, read_match
from points_replay import CAMERAS, SIZE, Replay, Style, replay

from rallyflow.ball.files import write_track
from rallyflow.synthetic.film import BALL_COLOUR
from rallyflow.synthetic.scenery import paint_court, paint_net
from rallyflow.tables import write_table
from rallyflow.video.writer import encode_video

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SET = "set"
SHRINK = 3
"""The film is this many times smaller than the replay's camera."""
X264_OPTIONS = {"preset": "ultrafast", "crf": "24", "bf": "0", "g": "50"}


def replay_set(match: int, number: int, view: str, seed: int) -> Replay:
    """A set at 25 frames a second, with the pauses of a club's match: 400 points take three hours."""
    points = [point for point in read_match(DATA, match_names(DATA)[match]) if point.set == number]
    style = replace(Style.draw(np.random.default_rng(seed)), fps=25.0, pause_s=12.0, second_serve_s=6.0)
    return replay(points, view, seed, replace(style, changeover_s=20.0))


def make_set(played: Replay, view: str, study: Path) -> Path:
    """The events, flights and points are the workflow's own, with their mistakes."""
    width, height = (side // SHRINK for side in SIZE)
    track = replace(played.track, xy=played.track.xy / SHRINK, width=width, height=height)
    if not (study / "config").exists():
        study.mkdir(parents=True)
        write_track(track, study / "ball.csv")
        camera = replace(CAMERAS[view], focal=CAMERAS[view].focal / SHRINK, centre=CAMERAS[view].centre / SHRINK)
        paint_net(court := paint_court(camera), camera)
        empty = cv2.cvtColor(court, cv2.COLOR_RGB2YUV_I420)

        def picture(place: np.ndarray) -> av.VideoFrame:
            planes = empty.copy()
            if np.isfinite(place[0]):
                cv2.circle(planes[:height], place.round().astype(int), 2, BALL_COLOUR[1], cv2.FILLED, cv2.LINE_AA)
            return av.VideoFrame.from_ndarray(planes, format="yuv420p")

        frames = zip(track.time.tolist(), map(picture, track.xy), strict=True)
        encode_video(study / "set.mp4", frames, track.fps, X264_OPTIONS, None)
        corners = " ".join(f"{x:.2f},{y:.2f}" for x, y in played.corners / SHRINK)
        row = {"clip": SET, "video": "set.mp4", "track": "ball.csv", "court": corners, "players": "Ana v Bea"}
        (study / "config").mkdir()
        write_table(study / "config/clips.tsv", list(row), [row])
        (study / "config/config.yaml").write_text("events: {systems: [rallyarb_plus], poses: false}")
    subprocess.run(
        [sys.executable, "-m", "rallyflow.cli", "run", study, "--cores", "1"], check=True, capture_output=True
    )
    return study
