"""CPU time of the ball and the players beside decoding, and how the players' time and memory grow with length."""

import argparse
import multiprocessing
import resource
import tempfile
from functools import partial
from pathlib import Path

from ball_speed import cpu_seconds, decode, loop, track

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.court.follow import follow_court
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video

CLIPS = ("tracknet/video/game9_Clip2/video.mp4", "footage/tv_indoor_paris.mp4", "footage/tv_hard_miami_50fps.mp4")
"""All 720p."""
LOOPED = "tracknet/video/game1_Clip1/video.mp4"


def posing_seconds(weights: Path, path: Path) -> float:
    """CPU seconds with the court, and without the timeline and the ball, which are counted apart."""
    video = open_video(path)
    timeline = measure_timeline(video)
    ball = track_ball(detect_ball(video, DetectionSettings())[1], TrackingSettings()).xy
    return cpu_seconds(
        lambda: estimate_poses(video, timeline, weights, PlayerSettings(), 1, follow_court(video, timeline), ball)
    )


def time_and_memory(weights: Path, path: Path) -> tuple[float, float]:
    return posing_seconds(weights, path), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def compare_speed(weights: Path, path: Path) -> None:
    to_ms_a_frame = 1000 / open_video(path).expected_frames
    before = to_ms_a_frame * cpu_seconds(partial(decode, path))
    ball = to_ms_a_frame * cpu_seconds(partial(track, path))
    players = to_ms_a_frame * posing_seconds(weights, path)
    after = to_ms_a_frame * cpu_seconds(partial(decode, path))
    decoding = (before + after) / 2
    print(
        f"{path.parent.name}/{path.name}: decoding {decoding:.2f} ms a frame, ball {ball:.1f} ms, players "
        f"{players:.1f} ms: together {(ball + players) / decoding:.1f} times the decoding"
    )


def compare_lengths(weights: Path, source: Path, loops: int) -> None:
    results = []
    for times in (loops, 10 * loops):
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            loop(source, path := weights / "looped.mp4", times)
            results.append(fresh.apply(time_and_memory, (weights, path)))
            print(f"{open_video(path).duration:.0f} s of video: {results[-1][0]:.1f} CPU s, {results[-1][1]:.0f} MB")
    seconds, memory = (long / short for short, long in zip(*results, strict=True))
    print(f"Ten times the length: {seconds:.1f} times the time, {memory:.2f} times the memory")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--loops", type=int, default=1, help="of a 7 s clip in the shorter video")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        fetch_weights(Path(folder))
        # First, because a new process reports at least the peak memory of the one that started it.
        compare_lengths(Path(folder), options.data / LOOPED, options.loops)
        for clip in CLIPS:
            compare_speed(Path(folder), options.data / clip)
