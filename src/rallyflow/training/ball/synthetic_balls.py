"""Synthetic examples: blurred balls on real flight paths, painted into real patches and passed through H.264."""

import av
import numpy as np
from scipy.spatial.transform import Rotation

from rallyflow.ball.kalman import length
from rallyflow.ball.proposals import PATCH
from rallyflow.ball.track import BallLabels
from rallyflow.ball.triplets import spacing_frames, working_pixel
from rallyflow.training.ball.examples import NEGATIVE_PIXELS, POSITIVE_PIXELS, TARGET, Examples
from rallyflow.video.reader import Video

YELLOW = np.array([215.0, 235.0, 70.0])
"""The RGB colour of a ball near the camera."""
WHITE = np.array([245.0, 250.0, 235.0])
"""The RGB that a small ball tends to, as cameras and codecs wash its colour out."""
OTHER_COLOURS = np.array([[15, 15, 15], [40, 35, 45], [200, 40, 40], [50, 80, 210], [210, 110, 170], [90, 50, 35]])
"""The RGB colours of small moving things that are no ball, which are painted as negative examples."""
SURFACES = np.array([[240, 242, 246], [205, 215, 230], [130, 175, 235], [200, 95, 50], [215, 135, 90], [130, 160, 80]])
"""The RGB colours of skies, clays and grass, with which training backgrounds are tinted for variety."""
TINTED_SHARE = 0.3
"""The share of the backgrounds of synthetic balls that are tinted with the colour of one of the SURFACES."""
MIN_RADIUS = 0.9
"""The least radius of a synthetic ball, in a patch's pixels: that of a ball at the far baseline."""
MAX_RADIUS = 7.5
"""The greatest radius of a synthetic ball, in a patch's pixels. A larger one is found in a downsampled patch."""
MAX_HALF_BLUR = 17.0
"""Half the longest motion blur of a synthetic ball, in a patch's pixels: a blur that just leaves the patch."""
MIN_CONTRAST = 8.0
"""Grey levels by which a synthetic ball must differ from what is behind it. A fainter one cannot be seen."""
KINDS = {"ball": 0.7, "nothing": 0.14, "beside": 0.06, "resting": 0.03, "other colour": 0.07}
"""What is painted into a synthetic training patch, and how often. All but a ball are negatives."""
MOSAIC_SIDE = 16
"""The number of synthetic training patches along each side of the mosaic that is encoded as H.264."""
MOSAIC_PATCHES = MOSAIC_SIDE**2
QUANTISER_RANGE = (14, 33)
"""The range of x264's quantiser for synthetic examples, from nearly lossless to a poor stream."""
FILMED_ORDER = (1, 0, 2)
"""The indices of a training patch's three frames, in the order in which they were filmed."""


def flight_steps(labels: BallLabels, video: Video) -> np.ndarray:
    """(flights, 2 neighbours, 2) 720p pixels from a labelled ball to where it is in the two frames compared with it."""
    path = labels.xy / working_pixel(video)
    spacing = spacing_frames(video)
    steps = np.stack([path[: -2 * spacing], path[2 * spacing :]], axis=1) - path[spacing:-spacing, None]
    is_unbroken = labels.frames[2 * spacing :] - labels.frames[: -2 * spacing] == 2 * spacing
    return steps[is_unbroken & np.isfinite(steps).all(axis=(1, 2))]


def paint_balls(backgrounds: Examples, flights: np.ndarray, rng: np.random.Generator) -> Examples:
    """Paint synthetic balls into MOSAIC_PATCHES patches with none, moving by the real steps of `flight_steps`."""
    count = MOSAIC_PATCHES
    reduction = backgrounds.targets["reduction"]
    kind = rng.choice(list(KINDS), count, p=list(KINDS.values()))
    radius = MIN_RADIUS * (MAX_RADIUS / MIN_RADIUS) ** rng.beta(1.4 * reduction**0.4, 2.2)
    steps = _random_steps(flights, radius, rng) * (kind != "resting")[:, None, None]
    streak = steps[np.arange(count), rng.integers(2, size=count)] * 0.27 * rng.random((count, 1)) ** 1.3
    streak *= MAX_HALF_BLUR / np.maximum(length(streak), MAX_HALF_BLUR)[:, None]
    middle = _random_middles(streak, radius, kind == "beside", rng)

    alpha, height = _alpha(middle[:, None] + np.pad(steps, ((0, 0), (1, 0), (0, 0))), streak, radius, rng)
    alpha *= _per_patch(kind != "nothing")
    shading = 1 - _per_patch(rng.uniform(0, 0.35, count)) * height
    colour = _random_colours(kind == "other colour", radius * reduction, rng)[:, None, None, None] * shading[..., None]
    tinted = _tinted(backgrounds.patches, rng)
    change = alpha[..., None] * (colour - tinted)

    targets = np.zeros(count, TARGET)
    targets["is_ball"] = targets["is_synthetic"] = kind == "ball"
    targets["reduction"] = reduction
    targets["position"] = middle
    targets["streak"] = streak
    contrast = np.abs(change[:, 0]).reshape(count, -1).max(axis=1)
    is_visible = contrast > MIN_CONTRAST * (1 + 3 / (radius + length(streak) / 3))
    painted = _compress((tinted + change).clip(0, 255).astype(np.uint8), rng)
    return Examples(painted, targets)[is_visible | (kind != "ball")]


def _random_steps(flights: np.ndarray, radius: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(balls, 2 neighbours, 2) real steps of a ball between frames, rotated and scaled at random, and by its size."""
    count = len(radius)
    scale = rng.lognormal(0, 0.75, count) * (radius / 2.5) ** 0.5
    turned = flights[rng.integers(len(flights), size=count)] @ _rotations(rng.uniform(0, 2 * np.pi, count))
    steps = scale[:, None, None] * turned
    return steps * np.maximum(1, radius[:, None] / 2 / (length(steps) + 1e-3))[..., None]


def _random_middles(
    streak: np.ndarray, radius: np.ndarray, is_beside: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(balls, 2) each synthetic ball's offset in pixels from its patch's centre: near it, or else well beside it."""
    count = len(radius)
    direction = _rotations(rng.uniform(0, 2 * np.pi, count))[:, 0]
    near = direction * rng.rayleigh(1.4 + radius / 4).clip(max=POSITIVE_PIXELS)[:, None]
    near += streak * rng.uniform(-0.7, 0.7, (count, 1)) * rng.integers(2, size=(count, 1))
    beside = direction * (NEGATIVE_PIXELS + length(streak) + radius / 2 + rng.uniform(0, 4, count))[:, None]
    return np.where(is_beside[:, None], beside, near)


def _alpha(
    centres: np.ndarray, streak: np.ndarray, radius: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each synthetic ball's opacity, and the height on it from -1 (top) to 1, as (balls, 3 frames, PATCH, PATCH)."""
    count = len(radius)
    grid = np.arange(PATCH) + 0.5 - PATCH / 2
    offsets = (np.stack(np.meshgrid(grid, grid), axis=-1) - centres[:, :, None, None]).astype(np.float32)
    to_streak = _rotations(np.arctan2(streak[:, 1], streak[:, 0])).astype(np.float32)
    along, across = np.moveaxis((offsets.reshape(count, -1, 2) @ to_streak).reshape(offsets.shape), -1, 0)
    half_blur = _per_patch(length(streak))
    size = _per_patch(radius)
    distance = np.sqrt(np.maximum(np.abs(along) - half_blur, 0) ** 2 + across**2)
    softness = _per_patch(rng.uniform(1.0, 3.0, count) + radius * rng.uniform(0, 0.3, count))
    edge = (0.5 + (size - distance) / softness).clip(0, 1)
    # Light adds up before the camera's gamma, so a blur is brighter than its share of the exposure.
    exposure = np.minimum(1, size / (half_blur + 1e-3)) ** _per_patch(rng.uniform(0.5, 1, count))
    return edge * edge * (3 - 2 * edge) * exposure, (offsets[..., 1] / (size + half_blur)).clip(-1, 1)


def _random_colours(is_other: np.ndarray, radius: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(balls, RGB) random colours for painted balls and non-balls. A ball of a smaller radius is more washed out."""
    count = len(is_other)
    washed_out = rng.random((count, 1)) * np.minimum(1, 3 / radius[:, None])
    ball = YELLOW + washed_out * (WHITE - YELLOW) + rng.normal(0, [14, 6, 16], (count, 3))
    ball *= 1.08 - 0.7 * rng.random((count, 1)) ** 2
    other = rng.choice(OTHER_COLOURS, count) + rng.normal(0, 12, (count, 3))
    return np.where(is_other[:, None], other, ball).astype(np.float32)


def _tinted(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count = len(patches)
    share = _per_patch((rng.random(count) < TINTED_SHARE) * rng.uniform(0.4, 0.95, count))[..., None]
    surface = (rng.choice(SURFACES, count) + rng.normal(0, 10, (count, 3))).astype(np.float32)
    return patches * (1 - share) + share * surface[:, None, None, None]


def _compress(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Training patches after H.264 compression, as three frames of one mosaic off the codec's grid of blocks."""
    side = MOSAIC_SIDE * PATCH
    shift = rng.integers(8, size=2)
    tiles = patches.reshape(MOSAIC_SIDE, MOSAIC_SIDE, 3, PATCH, PATCH, 3)
    mosaics = np.roll(tiles.transpose(2, 0, 3, 1, 4, 5).reshape(3, side, side, 3), shift, axis=(1, 2))
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width = encoder.height = side
    encoder.pix_fmt = "yuv420p"
    encoder.options = {"qp": str(rng.integers(*QUANTISER_RANGE)), "preset": "veryfast", "threads": "1", "bf": "0"}
    packets = []
    for index, slot in enumerate(FILMED_ORDER):
        frame = av.VideoFrame.from_ndarray(mosaics[slot], format="rgb24")
        frame.pts = index
        packets += encoder.encode(frame)
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    frames = [frame for packet in [*packets, *encoder.encode(), None] for frame in decoder.decode(packet)]
    mosaics = np.roll([frames[index].to_ndarray(format="rgb24") for index in FILMED_ORDER], -shift, axis=(1, 2))
    tiles = mosaics.reshape(3, MOSAIC_SIDE, PATCH, MOSAIC_SIDE, PATCH, 3).transpose(1, 3, 0, 2, 4, 5)
    return tiles.reshape(patches.shape)


def _rotations(angles: np.ndarray) -> np.ndarray:
    """(angles, 2, 2) rotation matrices. Row vectors times one are turned back by its angle."""
    return Rotation.from_rotvec(np.outer(angles, [0, 0, 1])).as_matrix()[:, :2, :2]


def _per_patch(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None, None, None]
