"""The ball track against TrackNet's labels, and against model-made ones for court-level video kept out of training."""

import argparse
from pathlib import Path

import numpy as np

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.files import read_ball_labels
from rallyflow.ball.scoring import score_counts, score_track
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.track import BallTrack
from rallyflow.ball.tracking import track_ball
from rallyflow.video.onsets import detect_onsets
from rallyflow.video.reader import open_video

GAMES = {"game1": "training", "game3": "training", "game9": "validation"}
COURT_LABELS = Path(__file__).parent / "ball_court_labels"
ON_BALL = 10 / 1280
"""Frame widths within which a court-level position is on the ball."""


def follow(path: Path, weights: str | None) -> BallTrack:
    video = open_video(path)
    _, found = detect_ball(video, DetectionSettings(weights=weights), detect_onsets(video))
    return track_ball(found, TrackingSettings())


def score_games(data: Path, weights: str | None) -> None:
    for game, use in GAMES.items():
        clips = sorted((data / "tracknet" / "video").glob(f"{game}_*"))
        scores = [score_track(follow(c / "video.mp4", weights), read_ball_labels(c / "Label.csv")) for c in clips]
        for rows in zip(*scores, strict=True):
            pooled = score_counts(rows[0]["tolerance"], *(sum(row[key] for row in rows) for key in ("tp", "fp", "fn")))
            print(f"{game} ({use}):", ", ".join(f"{key} {round(value, 3)}" for key, value in pooled.items()))


def score_court_level(data: Path, weights: str | None) -> None:
    for path in sorted(COURT_LABELS.glob("*.csv")):
        labels, track = read_ball_labels(path), follow(data / "footage" / f"{path.stem}.mp4", weights)
        xy, shown = track.xy[labels.frames], np.isfinite(labels.xy[:, 0])
        on_ball = np.linalg.norm(xy - labels.xy, axis=1) <= ON_BALL * track.width
        print(
            f"{path.stem} (model-labelled): on the ball in {on_ball.sum()} of {shown.sum()} frames that show it; "
            f"a detection in {track.detected[labels.frames[~shown]].sum()} of {(~shown).sum()} that do not"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--weights", help="in place of the packaged ones")
    options = parser.parse_args()
    score_games(options.data, options.weights)
    score_court_level(options.data, options.weights)
