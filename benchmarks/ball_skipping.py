"""Whether skipping loses a rally or a serve: real clips begun as in dead time, against a look at every frame."""

import argparse
import math
import warnings
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from rallyflow.ball import attention
from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.evaluation.matching import match_events
from rallyflow.events.event import Events
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus, decoder
from rallyflow.video.onsets import detect_onsets
from rallyflow.video.reader import open_video

CLIPS = ("footage/court_*", "footage/tv_[chg]*", "footage/tv_indoor*", "points/video/*.mp4", "tracknet/video/*/*.mp4")


def events_of(path: Path, alert_s: float, *, hears: bool) -> Events:
    """The events of a video whose start is taken for play for so long. Under 0, it starts in dead time."""
    video, begin = open_video(path), attention.Attention.__init__
    onsets = detect_onsets(video)
    with patch.object(
        attention.Attention, "__init__", lambda self, _, *rest: begin(self, alert_s - attention.ALERT_S, *rest)
    ):
        _, found = detect_ball(video, DetectionSettings(), onsets if hears else None)
    return decoder.decode(track_ball(found, TrackingSettings()), None, RallyArbPlus(), onsets=onsets, cameras=None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    warnings.simplefilter("ignore")
    counts = {"with sound": Counter(), "deaf": Counter()}
    for path in sorted(path for pattern in CLIPS for path in data.glob(pattern)):
        awake = events_of(path, math.inf, hears=False)
        first_hit = next((event for event in awake.events if event.label == "H"), None)
        for way, count in counts.items():
            for match in match_events(awake.events, events_of(path, -1, hears=way != "deaf").events, awake.fps).matches:
                count[verdict := match.verdict(())] += 1
                if first_hit and match.annotated is first_hit:
                    count[f"first hit {verdict}"] += 1
                if verdict != "correct":
                    print(f"{path.relative_to(data)}, {way}: {verdict} {match.event.label} at {match.event.frame}")
    for way, count in counts.items():
        print(f"{way}: {dict(count)}")
