"""A frame with the court drawn on it, by which a person can check the fit."""

import cv2
import numpy as np

from rallyflow.court.adjustment import project
from rallyflow.court.calibration import rescaled
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.markings import KNOTS, LINES, STRIPES
from rallyflow.geometry.camera import Camera
from rallyflow.video.reader import Video
from rallyflow.video.timeline import Timeline

LONGER_SIDE = 1280
"""The most pixels along the longer side of the picture that shows the fitted court."""
LINE_COLOUR = (255, 40, 200)
TAPE_COLOUR = (255, 220, 0)
FRACTION_BITS = 4
"""The number of fractional bits in the pixel coordinates that OpenCV draws."""


def court_picture(video: Video, timeline: Timeline, cameras: CourtCameras) -> np.ndarray:
    """An RGB picture of an early frame that has a court, with its lines drawn; or of the first frame, if none has."""
    cheap = timeline.key_rows[cameras.seen[timeline.key_rows]]
    [frame] = video.read(timeline, [int(cheap[0] if len(cheap) else cameras.seen.argmax())])
    scale = min(LONGER_SIDE / max(frame.size), 1)
    size = max(round(video.width * scale), 1), max(round(video.height * scale), 1)
    image = frame.rgb(size).copy()
    if camera := cameras.at(frame.index):
        draw_court(image, rescaled(camera, frame.size, size))
    return image


def draw_court(image: np.ndarray, camera: Camera) -> None:
    """Draw the court's lines and the net's tape into an RGB picture, thinly, so that the real ones show beside them."""
    stripes = project(camera, STRIPES[:, :1] + KNOTS[:, None] * (STRIPES[:, 1:] - STRIPES[:, :1]))
    for index, pixels in enumerate(stripes):
        points = np.rint(pixels[(np.abs(pixels) < 4 * max(image.shape)).all(axis=1)] * 2**FRACTION_BITS)
        colour = LINE_COLOUR if index < len(LINES) else TAPE_COLOUR
        cv2.polylines(image, [points.astype(np.int32)], False, colour, 1, cv2.LINE_AA, FRACTION_BITS)


def encode_jpeg(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
