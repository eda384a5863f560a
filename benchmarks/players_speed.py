"""CPU time of the court and of the players, beside that of decoding to RGB, and how it grows with a video's length."""

import argparse
import tempfile
import warnings
from functools import partial
from pathlib import Path

from ball_speed import cpu_seconds, decode, loop
from shots_footage import Stages

from rallyflow.court.follow import follow_court
from rallyflow.errors import RallyflowWarning
from rallyflow.events.likely_hits import need_of
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights

LOOPS = (
    ("footage/court_indoor_montage_silent.mp4", 1),
    ("footage/court_indoor_montage_silent.mp4", 3),
    ("footage/court_college_doubles_indoor.mp4", 3),
    ("footage/tv_hard_miami_50fps.mp4", 1),
    ("footage/tv_indoor_paris.mp4", 2),
    ("tracknet/video/game9_Clip3/video.mp4", 2),
)
"""Each video, and how often it is played. All are play from end to end."""


def compare(name: str, path: Path, weights: Path) -> None:
    stages = Stages(path)
    video, timeline, need = stages.video, stages.timeline, need_of(stages.track, stages.track.find_play())
    posing = partial(estimate_poses, video, timeline, weights, PlayerSettings(), 1, stages.cameras, need)
    before = cpu_seconds(partial(decode, path))
    court, players = cpu_seconds(partial(follow_court, video, timeline)), cpu_seconds(posing)
    decoding = (before + cpu_seconds(partial(decode, path))) / 2
    print(
        f"| {name}, {video.height}p{video.fps:.0f}, {video.duration:.0f} s | {decoding / video.duration * 1000:.0f} | "
        f"{court / decoding:.2f} | {players / decoding:.2f} |",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    options = parser.parse_args()
    warnings.simplefilter("ignore", RallyflowWarning)
    print("| video | decoding, CPU-ms for each second | court, decodings | players, decodings |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        fetch_weights(Path(folder))
        for name, times in LOOPS:
            loop(options.data / name, path := Path(folder, "looped.mp4"), times)
            compare(name, path, Path(folder))
