"""The share of frames in which each player is posed on real videos, and how often a slot leaps to somebody else.

Nothing here knows who the players are. Draw the sheets, and look, to see that each slot holds the right person.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import cv2
import numpy as np
from players_sheets import READABLE, contact_sheet

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.court.follow import follow_court
from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.boxes import centres, heights
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.files import write_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.video.measure import measure_timeline
from rallyflow.video.reader import open_video

LEAP = 0.6
"""Box heights by which a box's middle may move at once."""
SPRINT = 5.0
"""Box heights more for each second between two poses."""
LIMBS = slice(COCO17.index("left_shoulder"), None)


def leaps(poses: PlayerPoses, fps: float) -> int:
    count = 0
    for boxes in poses.boxes.swapaxes(0, 1):
        rows = np.flatnonzero(np.isfinite(boxes[:, 0]))
        sizes = heights(boxes[rows])
        steps = np.linalg.norm(np.diff(centres(boxes[rows]), axis=0), axis=1) / np.maximum(sizes[1:], sizes[:-1])
        count += np.count_nonzero(steps > LEAP + SPRINT * np.diff(rows) / fps)
    return count


def shares(values: np.ndarray) -> str:
    return " / ".join(f"{100 * value:.1f}" for value in values)


def measure(name: str, path: Path, weights: Path, output: Path | None, with_court: bool) -> None:
    video = open_video(path)
    timeline = measure_timeline(video)
    cameras = follow_court(video, timeline) if with_court else None
    ball = track_ball(detect_ball(video, DetectionSettings())[1], TrackingSettings()).xy
    poses = estimate_poses(video, timeline, weights, PlayerSettings(), cameras=cameras, ball=ball)
    readable = ((poses.keypoints[:, :, LIMBS, 2] >= READABLE).mean(axis=2) >= 0.5).mean(axis=0)
    print(
        f"| {name} | {len(poses.boxes)} | {shares(poses.coverage)} | {shares(readable)} | {leaps(poses, video.fps)} |"
    )
    if output:
        output.mkdir(parents=True, exist_ok=True)
        write_poses(poses, output / f"{name}.npz")
        cv2.imwrite(str(output / f"{name}.png"), contact_sheet(video, poses)[..., ::-1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sheets", type=Path, help="a folder for each video's contact sheet and poses")
    parser.add_argument("--no-court", action="store_true", help="as for a clip in which none is found")
    parser.add_argument("names", nargs="*", default=["tv_", "court_"], help="how the videos' names begin")
    options = parser.parse_args()
    videos = {path.stem: path for path in options.data.glob("footage/*.m*")}
    videos |= {path.parent.name: path for path in options.data.glob("tracknet/video/*/video.mp4")}
    warnings.simplefilter("ignore", RallyflowWarning)
    print("| video | frames | posed, % by slot | half the limb joints readable, % | leaps |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        fetch_weights(Path(folder))
        for name in sorted(name for name in videos if name.startswith(tuple(options.names))):
            measure(name, videos[name], Path(folder), options.sheets, not options.no_court)
