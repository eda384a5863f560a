"""The ball track: how near it is to the labels, and what the skipping of dead time loses."""

import math
from collections import Counter
from unittest.mock import patch

import numpy as np

from benchmarks.cells import each_of, share
from benchmarks.footage import LABELS, Footage, footage
from benchmarks.registry import Folders, Rows, table
from rallyflow.ball.attention import ALERT_S, Attention
from rallyflow.ball.detect import detect_ball
from rallyflow.ball.files import read_ball_labels
from rallyflow.ball.scoring import TOLERANCES, score_counts, score_track
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.evaluation.matching import match_events
from rallyflow.events.event import Events
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus, decoder

ON_BALL = 10 / 1280
"""Frame widths within which a court-level position is on the ball."""
RALLIES = ("footage/court_*", "footage/tv_[chg]*", "footage/tv_indoor*", "points/video/*.mp4", "tracknet/video/*/*.mp4")
"""Patterns of the videos on which skipping is tried."""


@table(cpu_minutes=0.1)
def ball(folders: Folders) -> Rows:
    """The ball against TrackNet's labels, and against model-made ones at court level."""
    clips = sorted(folders.data.glob("tracknet/video/game9_*"))
    scores = [score_track(footage(clip / "video.mp4").track, read_ball_labels(clip / "Label.csv")) for clip in clips]
    f1 = [
        score_counts(rows[0]["tolerance"], *(sum(row[key] for row in rows) for key in ("tp", "fp", "fn")))["f1"]
        for rows in zip(*scores, strict=True)
    ]
    is_on_ball = []
    for path in sorted(LABELS.glob("ball/*.csv")):
        labels, track = read_ball_labels(path), footage(folders.data / "footage" / f"{path.stem}.mp4").track
        distances = np.linalg.norm(track.xy[labels.frames] - labels.xy, axis=1)[np.isfinite(labels.xy[:, 0])]
        is_on_ball += list(distances <= ON_BALL * track.width)
    yield f"game 9: F1 within {each_of(TOLERANCES, 'd')} px", "two court-level videos: frames on the ball"
    yield each_of(f1, ".3f"), share(is_on_ball)


@table(cpu_minutes=5)
def skipping(folders: Folders) -> Rows:
    """The events that are kept when real clips start as in dead time."""
    counts = {True: Counter(), False: Counter()}
    for clip in (footage(path) for pattern in RALLIES for path in sorted(folders.data.glob(pattern))):
        awake = _events(clip, math.inf, hears=False)
        first_hit = next((event for event in awake.events if event.label == "H"), None)
        for hears, count in counts.items():
            for match in match_events(awake.events, _events(clip, -1, hears=hears).events, awake.fps).matches:
                is_kept, is_first = match.verdict(()) == "correct", bool(first_hit) and match.annotated is first_hit
                count.update(events=bool(match.annotated), kept=is_kept, new=not match.annotated)
                count.update(first=is_first, first_kept=is_first and is_kept)
    yield "a start in dead time", "events kept", "first hits kept", "new events"
    for hears, count in counts.items():
        shares = f"{count['kept']} of {count['events']}", f"{count['first_kept']} of {count['first']}"
        yield "with sound" if hears else "without it", *shares, count["new"]


def _events(clip: Footage, play_s: float, *, hears: bool) -> Events:
    """The events of a video whose first `play_s` seconds count as play. Under 0, it starts in dead time."""
    begin = Attention.__init__
    with patch.object(Attention, "__init__", lambda self, _, *rest: begin(self, play_s - ALERT_S, *rest)):
        _, found = detect_ball(clip.video, DetectionSettings(), clip.onsets if hears else None)
    return decoder.decode(track_ball(found, TrackingSettings()), None, RallyArbPlus(), onsets=clip.onsets, cameras=None)
