"""A contact sheet of the ball track for each video: its path on four stretches, and enlarged crops around it."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.track import BallTrack
from rallyflow.ball.tracking import track_ball
from rallyflow.video.reader import Video, open_video

STRETCHES = 4
"""Parts of the video, each with one panel."""
PANEL = (480, 360)
"""Pixels."""
TILE = 80
"""Pixels along the side of an enlarged crop."""
COLUMNS = STRETCHES * PANEL[0] // TILE
ROWS = 3
CROP = 40 / 1280
"""A crop's side as a share of the frame's longer one."""
DETECTED = (0, 255, 255)
BRIDGED = (255, 40, 40)
TEXT = (255, 80, 255)


def contact_sheet(video: Video, track: BallTrack) -> np.ndarray:
    stretches = {rows[len(rows) // 2]: rows for rows in np.array_split(np.arange(len(track)), STRETCHES)}
    sampled = np.linspace(0, len(track) - 1, COLUMNS * ROWS).round().astype(int).tolist()
    panels, tiles = [], []
    for row, frame in enumerate(video.frames()):
        if row in stretches:
            panels.append(panel(frame.rgb(), track, stretches[row]))
        if row in sampled:
            tiles += [tile(frame.rgb(), track, row)] * sampled.count(row)
    return np.vstack([np.hstack(panels), *(np.hstack(tiles[i : i + COLUMNS]) for i in range(0, len(tiles), COLUMNS))])


def panel(image: np.ndarray, track: BallTrack, rows: np.ndarray) -> np.ndarray:
    scale = min(PANEL[0] / track.width, PANEL[1] / track.height)
    small, canvas = cv2.resize(image, None, None, scale, scale, cv2.INTER_AREA), np.zeros((*PANEL[::-1], 3), np.uint8)
    canvas[: small.shape[0], : small.shape[1]] = small
    for row in rows[np.isfinite(track.xy[rows, 0])]:
        cv2.circle(
            canvas, (scale * track.xy[row]).astype(int).tolist(), 2, DETECTED if track.detected[row] else BRIDGED
        )
    return cv2.putText(canvas, f"{rows[0]}-{rows[-1]}", (2, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, TEXT)


def tile(image: np.ndarray, track: BallTrack, row: int) -> np.ndarray:
    """Centred on the track; black where there is none."""
    crop, side = np.zeros((TILE, TILE, 3), np.uint8), round(CROP * max(image.shape))
    if np.isfinite(track.xy[row, 0]):
        crop = cv2.resize(cv2.getRectSubPix(image, (side, side), (track.xy[row] - 0.5).tolist()), (TILE, TILE))
    colour = DETECTED if track.detected[row] else BRIDGED
    return cv2.putText(crop, str(row), (2, 11), cv2.FONT_HERSHEY_SIMPLEX, 0.4, colour)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--output", type=Path, default=Path("results/ball_sheets"))
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    for path in sorted((options.data / "footage").glob("*.m[po][4v]")):
        video = open_video(path)
        track = track_ball(detect_ball(video, DetectionSettings())[1], TrackingSettings())
        cv2.imwrite(str(options.output / f"{path.stem}.png"), contact_sheet(video, track)[..., ::-1])
        print(f"{path.stem}: a ball in {track.coverage:.0%} of the frames, detected in {track.detected.mean():.0%}")
