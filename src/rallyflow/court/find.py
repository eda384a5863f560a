"""Find the court in one picture, from any side, or find that it shows none."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from rallyflow.court.adjustment import Belief, Observations, adjust, barrel_of, project
from rallyflow.court.calibration import CORNERS, camera_from_homography, rescaled, turned_round
from rallyflow.court.hypotheses import likely_homographies
from rallyflow.court.markings import GRID, LINES, LONG_LINES, in_picture
from rallyflow.court.refine import Fit, clutter, refine
from rallyflow.court.stills import pictures_in_file
from rallyflow.geometry.camera import Camera

SEARCH_AREA = 960 * 540
"""The area in pixels to which a picture is scaled for the search for court lines."""
FIT_AREA = 1280 * 720
"""The largest area in pixels at which a picture's court lines are measured to fit the camera."""
MAX_ENLARGEMENT = 1.5
"""The largest factor by which a small picture is enlarged, so that court lines a few pixels apart are told apart."""
MIN_SIDE = 48
"""The shortest side in pixels of a picture that is searched for a court. A smaller one cannot show its lines apart."""
CANDIDATES = 8
"""The most candidate homographies of the court that are refined in one picture."""
RIVAL_SHARE = 0.6
"""The share of the best score that another homography of the court needs to be refined, once a court is found."""
SAME_PIXELS = 6.0
"""The mean distance in pixels between two homographies' court points under which they count as the same candidate."""
START_ROUNDS = 20
"""The most steps in fitting a camera to a homography. A principal point far from the middle takes most of them."""
REACHES = (8.0, 8.0, 5.0, 3.0)
"""Pixels from their predicted place within which the court's lines are sought, in each round of a camera's fit."""
LAST_REACHES = (3.0, 2.0)
"""Pixels within which court lines are sought in each round of the last two fits, which differ only in lens model."""
CROPPED_GAIN = 1.25
"""The ratio of an ordinary camera's error on the court lines to a cropped one's, above which a picture is cropped."""

BY_THE_NET = 3.0
"""Metres from the net's plane within which a camera stands at neither end of the court."""

MIN_SUPPORT = 0.8
"""The least share of the court lines in view that must be found in the picture, for a court to be accepted."""
MAX_ABSENT = 0.07
"""The most by which a court line's missing length may exceed its seen length, in picture diagonals. A wrong court can
share all its long lines with the right one, but then puts a cross line on bare ground."""
MIN_LENGTH = 1.25
"""The least total length of court lines found, in picture diagonals, to accept a court. Railings hold small ones."""
MAX_SCATTER = 0.85
"""The largest mean error on the court's lines, in pixels, of an accepted fit. Chance ridges nearby give about 1."""
MIN_CLEAR_LINES = {True: (3, 2, 6), False: (4, 3, 8)}
"""The fewest long lines, cross lines and court lines in all that must be mostly seen, by whether the camera is
ordinary. That of a cropped or stretched picture can fit more by chance. Any two pairs of lines fit some court."""
ORDINARY_CENTRE = 0.3
"""The furthest that an ordinary camera's principal point lies from the middle, in the picture's longer sides."""
ORDINARY_ASPECT = 0.1
"""The largest absolute logarithm of the pixel aspect ratio for a fitted camera to count as ordinary, not stretched."""
CLEAR_SAMPLES = 3
"""The number of sample points at which a court line must be seen, and more, to count as clearly seen."""
MAX_CLUTTER = 0.25
"""The largest share of the ground beside a court's lines that may look like a line. In a fence or a roof, most does."""
MIN_IN_VIEW = 0.25
"""The share of the court that must be in the picture. A close-up shows too little to tell which lines it has."""
MIN_FOCAL = 0.25
"""The shortest focal length that is accepted, in lengths of the picture's longer side: a view of 127 degrees."""
BARRELS = (-1.0, 1.5)
"""The accepted range of a fitted lens's barrel distortion, with room for the fit's error. 1 is a fisheye."""


def find_court(image: np.ndarray) -> Camera | None:
    """The camera, in court coordinates, of a (height, width, 3) RGB picture; None unless it surely shows a court.

    Of several courts it is that with the most line in view. The camera stands at its near end.
    """
    size = image.shape[1], image.shape[0]
    fit = search(grey_for_fit(image))
    return rescaled(fit.camera, fit_size(*size), size) if fit else None


def corners_in_file(path: Path) -> np.ndarray | None:
    """(4, 2) pixels of the doubles court's corners in a picture file, or in a video's first frame that shows them.

    They are near left, near right, far right, far left, of the upright picture. None where there is no court.
    """
    for image in pictures_in_file(path):
        if camera := find_court(image):
            return corners_of(camera, image.shape[1], image.shape[0])
    return None


def corners_of(camera: Camera, width: int, height: int) -> np.ndarray:
    """(4, 2) pixels of the doubles court's corners. One outside the picture is where the straight lines in view lead.

    A lens's distortion means nothing out there, and these four give the homography that suits what is in view.
    """
    pixels, corners = project(camera, GRID), project(camera, CORNERS)
    shown = in_picture(pixels, (width, height))
    homography, _ = cv2.findHomography(GRID[shown, :2], pixels[shown])
    straight = cv2.perspectiveTransform(CORNERS[None, :, :2], homography)[0]
    return np.where(in_picture(corners, (width, height))[:, None], corners, straight)


def fit_size(width: int, height: int) -> tuple[int, int]:
    """The width and height in pixels to which a picture is scaled to fit the court's lines."""
    area = width * height
    scale = min(np.sqrt(FIT_AREA / area), np.clip(np.sqrt(SEARCH_AREA / area), 1, MAX_ENLARGEMENT))
    return max(round(width * scale), 1), max(round(height * scale), 1)


def grey_for_fit(image: np.ndarray) -> np.ndarray:
    """An RGB picture in grey levels, scaled to the size at which the court's lines are fitted."""
    return _resized(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), fit_size(image.shape[1], image.shape[0]))


def search(grey: np.ndarray) -> Fit | None:
    """The best fit of a court to a grey picture of `fit_size`, in its pixels; None unless it surely is one."""
    if min(grey.shape) < MIN_SIDE:
        return None
    fits = list(candidates(grey))
    best = max((fit for fit, is_sure in fits if is_sure), key=lambda fit: fit.score, default=None)
    if best is None or any(_explains_more(fit, best) for fit, _ in fits):
        return None
    camera, size = _at_near_end(best.camera), (grey.shape[1], grey.shape[0])
    cropped = refine(grey, camera, Belief.any_camera(*size, is_cropped=True), LAST_REACHES)
    ordinary = refine(grey, camera, Belief.any_camera(*size), LAST_REACHES)
    if cropped and ordinary:
        return cropped if ordinary.scatter > CROPPED_GAIN * cropped.scatter else ordinary
    return cropped or ordinary


def candidates(grey: np.ndarray) -> Iterator[tuple[Fit, bool]]:
    """Court fits from the likeliest distinct homographies of a picture, each with whether it surely is a court."""
    size = grey.shape[1], grey.shape[0]
    scale = min(np.sqrt(SEARCH_AREA / grey.size), 1)
    small = round(size[0] * scale), round(size[1] * scale)
    homographies, scores = likely_homographies(_resized(grey, small))
    across, down = np.divide(size, small)
    homographies = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]]) @ homographies
    prior = Belief.any_camera(*size, is_cropped=True)
    tried, left, least = np.empty((0, len(GRID), 2)), CANDIDATES, 0.0
    for homography, score in zip(homographies, scores, strict=True):
        if score <= least or not left:
            return
        mapped = np.insert(GRID[:, :2], 2, 1, axis=1) @ homography.T
        pixels = mapped[:, :2] / mapped[:, 2:]
        shown = (mapped[:, 2] > 0) & in_picture(pixels, size)
        if shown.mean() < MIN_IN_VIEW:
            continue
        if (np.linalg.norm(tried - pixels, axis=2)[:, shown].mean(axis=1) < SAME_PIXELS).any():
            continue
        left -= 1
        seen = Observations.of_points(GRID[shown], pixels[shown], 1.0)
        start = adjust(camera_from_homography(homography, prior.camera), seen, prior, START_ROUNDS).camera
        fit = refine(grey, start, prior, REACHES)
        fitted = project(fit.camera, GRID) if fit else pixels
        # A court turned by 180 degrees is the same court, so both orders of its points count as tried.
        tried = np.concatenate([tried, [pixels, pixels[::-1], fitted, fitted[::-1]]])
        if fit:
            is_sure = is_court(grey, fit)
            least = RIVAL_SHARE * scores[0] if is_sure else least
            yield fit, is_sure


def is_court(grey: np.ndarray, fit: Fit) -> bool:
    """Whether a fitted court is beyond doubt: a plausible camera sees more lines than chance gives, on bare ground."""
    seen, missing = (each[: len(LINES)] for each in fit.lengths())
    is_clear = (seen > CLEAR_SAMPLES * fit.spacing) & (seen > missing)
    clear_lines = is_clear[: len(LONG_LINES)].sum(), is_clear[len(LONG_LINES) :].sum(), is_clear.sum()
    return bool(
        fit.support >= MIN_SUPPORT
        and (missing - seen).max() <= MAX_ABSENT * np.hypot(*grey.shape)
        and seen.sum() >= MIN_LENGTH * np.hypot(*grey.shape)
        and fit.scatter <= MAX_SCATTER
        and np.greater_equal(clear_lines, MIN_CLEAR_LINES[_is_ordinary(fit.camera, grey.shape)]).all()
        and in_picture(project(fit.camera, GRID), (grey.shape[1], grey.shape[0])).mean() >= MIN_IN_VIEW
        and fit.camera.focal[0] > MIN_FOCAL * max(grey.shape)
        and BARRELS[0] < barrel_of(fit.camera) < BARRELS[1]
        and clutter(grey, fit) <= MAX_CLUTTER
    )


def _is_ordinary(camera: Camera, shape: tuple[int, ...]) -> bool:
    off_centre = np.linalg.norm(camera.centre - np.divide(shape[::-1], 2)) / max(shape)
    return bool(off_centre < ORDINARY_CENTRE and abs(np.log(camera.focal[1] / camera.focal[0])) < ORDINARY_ASPECT)


def _explains_more(fit: Fit, other: Fit) -> bool:
    """Whether one court fit beats another in score, in the share of its lines that is seen, and in its error."""
    return fit.score > other.score and fit.support > other.support and fit.scatter < other.scatter


def _at_near_end(camera: Camera) -> Camera:
    """A camera with the same view, with the court's ends named so that the camera's own end is the near one."""
    if abs(camera.position[1]) > BY_THE_NET:
        return camera if camera.position[1] < 0 else turned_round(camera)
    _, down, ahead = camera.rotation
    rises = down[1] * (ahead @ -camera.position) < ahead[1] * (down @ -camera.position)
    return camera if rises else turned_round(camera)


def _resized(grey: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if size[0] < grey.shape[1] else cv2.INTER_CUBIC)
