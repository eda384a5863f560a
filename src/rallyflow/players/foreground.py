"""Background subtraction: which pixels of a key frame move, and the blobs that they form.

A key frame's background model is the key frames around it, aligned by the timeline's camera motion.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import cv2
import numpy as np

from rallyflow.geometry.boxes import centres, heights
from rallyflow.video.reader import Frame
from rallyflow.video.timeline import Timeline

MASK_AREA = 960 * 540
"""Pixels of a foreground mask, whatever the video's size. A far player is still some 20 tall."""
BACKGROUND_OFFSETS = (-4, -2, -1, 1, 2, 4)
"""The key frames, counted from one, that are its background. Far ones show a slow walker, near ones survive a pan."""
MAX_MISALIGNMENT = 0.5
"""Mask pixels of camera motion that are not worth a warp."""
SAMPLE_STEP = 16
"""Mask pixels between the samples from which exposure and noise are estimated."""
NOISE_QUANTILE = 0.95
"""The quantile of a picture's changes that is taken for its noise: players fill less than the rest."""
NOISE_FACTOR = 2
"""Times that noise by which the threshold is raised."""
MIN_THRESHOLD = 7
"""Levels of 255 by which a colour channel must change to be foreground, in a picture with no noise."""
MAX_THRESHOLD = 20
"""The most levels asked of a noisy picture."""

CLOSING_KERNEL = np.ones((5, 3), np.uint8)
"""Mask pixels: closes small holes, and taller gaps than wide ones, as bodies are upright."""
MAX_COMPONENTS = 120
"""Only so many of the largest connected components are used, which bounds the time that a crowd takes."""
MIN_COMPONENT_AREA = 4
"""Mask pixels. Anything smaller is noise."""
JOIN_GAP = 0.2
"""Blob heights of gap across which a component is part of the same body, above or below. Sideways it is half."""
JOIN_SLACK = 2
"""Mask pixels added to that gap, for the smallest blobs."""
JOIN_AREA_SHARE = 0.08
"""A component with under this share of a blob's area stays apart: it is a speck, the ball or the far player."""
MIN_BLOB_HEIGHT = 9
"""Mask pixels. The pose model finds nobody smaller."""

FULL_BLOB_HEIGHT = 36
"""Mask pixels from which a blob's size does not lower its rank."""
SOLID_AREA = 0.12
"""Squared heights that a person's silhouette covers, at the least."""
MAX_ASPECT = 1.5
"""Width over height up to which a blob can be a person who lunges."""
SURROUNDINGS = np.array([-1, -0.5, 1, 0.5])
"""Blob heights around it (left, top, right, bottom) in which other foreground suggests a crowd."""
CENTRAL_WIDTH = 0.36
"""Picture widths from the middle at which a blob's rank has fallen to about a third: cameras point at the play."""
MIN_CENTRALITY = 0.1
"""The weight that is left to a blob at the picture's side."""


@dataclass(frozen=True)
class Blob:
    """A patch of foreground that may be a person, in the mask's pixels."""

    hips: np.ndarray
    height: float
    lean: float
    """Radians clockwise from upright."""


@dataclass(frozen=True)
class _KeyFrame:
    frame: Frame
    image: np.ndarray
    """RGB at the mask's size."""

    @cached_property
    def colour_range(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest colour around each pixel: comparing with these forgives a pixel of misalignment."""
        neighbours = np.ones((3, 3), np.uint8)
        return cv2.erode(self.image, neighbours), cv2.dilate(self.image, neighbours)


def subtract_background(key_frames: Iterable[Frame], timeline: Timeline) -> Iterator[tuple[Frame, np.ndarray]]:
    """Each key frame of one segment with its foreground mask, which is 1 where something moves and else 0."""
    shrink = np.sqrt(MASK_AREA / (timeline.width * timeline.height))
    size = max(round(timeline.width * shrink), 2), max(round(timeline.height * shrink), 2)
    keys = (_KeyFrame(frame, frame.rgb(size)) for frame in key_frames)
    for key, background in _with_background(keys):
        votes = np.zeros(key.image.shape[:2], np.uint8)
        for other in background:
            motion = timeline.motion(key.frame.index, other.frame.index)
            votes += _differs(key.image, *_aligned_colour_range(other, motion))
        yield key.frame, (votes > len(background) / 2).view(np.uint8)


def find_blobs(mask: np.ndarray) -> Iterator[Blob]:
    """The blobs of a foreground mask, those most like a player first."""
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, CLOSING_KERNEL)
    _, _, stats, _ = cv2.connectedComponentsWithStats(closed)
    stats = stats[1:]  # Component 0 is the background.
    stats = stats[np.argsort(-stats[:, cv2.CC_STAT_AREA], kind="stable")[:MAX_COMPONENTS]]
    stats = stats[stats[:, cv2.CC_STAT_AREA] >= MIN_COMPONENT_AREA]
    corners = stats[:, [cv2.CC_STAT_LEFT, cv2.CC_STAT_TOP]]
    sizes = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
    boxes = _join_components(np.hstack([corners, corners + sizes]).astype(float), stats[:, cv2.CC_STAT_AREA])
    ranked = sorted(boxes[heights(boxes) >= MIN_BLOB_HEIGHT], key=lambda box: -_blob_score(mask, box))
    return (_blob(mask, box) for box in ranked)


def _with_background(keys: Iterable[_KeyFrame]) -> Iterator[tuple[_KeyFrame, list[_KeyFrame]]]:
    """Each key frame with those at BACKGROUND_OFFSETS that exist. Only that window is held in memory."""
    reach = max(BACKGROUND_OFFSETS)
    padding: Sequence[None] = [None] * reach
    window: deque[_KeyFrame | None] = deque([*padding, *padding], maxlen=2 * reach + 1)
    for newest in chain(keys, padding):
        window.append(newest)
        if middle := window[reach]:
            neighbours = [window[reach + offset] for offset in BACKGROUND_OFFSETS]
            yield middle, [neighbour for neighbour in neighbours if neighbour]


def _aligned_colour_range(other: _KeyFrame, motion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colour range of `other`, seen from the frame whose pixels the (3, 3) `motion` takes to its pixels.

    Where the camera has panned past `other`, the range is from black to white, so nothing there is foreground.
    """
    height, width = other.image.shape[:2]
    shrink = np.diag([width / other.frame.size[0], height / other.frame.size[1], 1])
    to_other = (shrink @ motion @ np.linalg.inv(shrink))[:2]
    low, high = other.colour_range
    corners = np.array([[0, 0, 1], [width, height, 1]])
    if np.abs(corners @ to_other.T - corners[:, :2]).max() <= MAX_MISALIGNMENT:
        return low, high
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
    return (
        cv2.warpAffine(low, to_other, (width, height), flags=flags, borderValue=(0, 0, 0)),
        cv2.warpAffine(high, to_other, (width, height), flags=flags, borderValue=(255, 255, 255)),
    )


def _differs(image: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(height, width) whether a pixel is outside the range. Exposure, which phones vary, is matched first."""
    green = np.s_[::SAMPLE_STEP, ::SAMPLE_STEP, 1]
    background = (low[green] + 1.0 + high[green] + 1.0) / 2  # The 1 keeps black from dividing by zero.
    gain = float(np.median(background / (image[green] + 1.0)))
    image = cv2.convertScaleAbs(image, alpha=gain)
    change = cv2.max(cv2.subtract(image, high), cv2.subtract(low, image))
    noise = float(np.quantile(change[::SAMPLE_STEP, ::SAMPLE_STEP], NOISE_QUANTILE))
    threshold = min(MIN_THRESHOLD + NOISE_FACTOR * noise, MAX_THRESHOLD)
    return cv2.inRange(change, (0, 0, 0), (threshold, threshold, threshold)) == 0


def _join_components(components: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """(blobs, 4) boxes from components' boxes, largest first. Clothes of the background's colour split a body."""
    blobs = np.empty((0, 4))
    largest_areas = np.empty(0)
    for component, area in zip(components, areas, strict=True):
        sideways, upright = np.maximum(blobs[:, :2] - component[2:], component[:2] - blobs[:, 2:]).T
        near = np.maximum(2 * sideways, upright) < JOIN_SLACK + JOIN_GAP * heights(blobs)
        joins = near & (area > JOIN_AREA_SHARE * largest_areas)
        if joins.any():
            blob = blobs[joins.argmax()]
            blob[:2] = np.minimum(blob[:2], component[:2])
            blob[2:] = np.maximum(blob[2:], component[2:])
        else:
            blobs = np.vstack([blobs, component])
            largest_areas = np.append(largest_areas, area)
    return blobs


def _blob_score(mask: np.ndarray, box: np.ndarray) -> float:
    """How much a blob is like a player: solid, upright, large enough, on its own and away from the sides."""
    width, height = box[2:] - box[:2]
    area = np.count_nonzero(_within(mask, box))
    area_around = np.count_nonzero(_within(mask, box + height * SURROUNDINGS))
    solid = min(area / (SOLID_AREA * height**2), 1)
    upright = min(MAX_ASPECT * height / width, 1)
    large = min(height / FULL_BLOB_HEIGHT, 1)
    alone = area / max(int(area_around), 1)
    off_centre = centres(box)[0] / mask.shape[1] - 0.5
    central = MIN_CENTRALITY + np.exp(-((off_centre / CENTRAL_WIDTH) ** 4))
    return float(solid * upright * large * alone * central)


def _blob(mask: np.ndarray, box: np.ndarray) -> Blob:
    """The blob in a box. Its hips and lean come from the upper two thirds, as the lowest may be a shadow."""
    height = float(heights(box))
    rows, columns = np.nonzero(_within(mask, box))
    third = 3 * rows // height
    if not ((third == 0).any() and (third == 1).any()):
        return Blob(centres(box), height, lean=0.0)
    chest_x = np.median(columns[third == 0])
    hips_x = np.median(columns[third == 1])
    hips = np.array([box[0] + hips_x, centres(box)[1]])
    return Blob(hips, height, lean=float(np.arctan2(chest_x - hips_x, height / 3)))


def _within(mask: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = np.maximum(box, 0).round().astype(int)
    return mask[top:bottom, left:right]
