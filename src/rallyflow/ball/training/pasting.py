"""Paint blurred balls on real flight paths into real patches, and pass them through a video codec."""

import av
import numpy as np

from rallyflow.ball.proposals import PATCH
from rallyflow.ball.training.examples import ANSWER, FAR, NEAR, Examples

YELLOW, WHITE = np.array([215.0, 235.0, 70.0]), np.array([245.0, 250.0, 235.0])
"""A ball's colour lies between these: cameras and codecs wash most of it out of a small one."""
RADIUS = (0.9, 7.5)
LONGEST_HALF_BLUR = 13.0
MIN_CONTRAST = 9.0
"""Grey levels. A ball that differs less from what is behind it cannot be seen, and is not used."""
KINDS = {"ball": 0.7, "nothing": 0.12, "beside": 0.07, "resting": 0.03, "other colour": 0.08}
"""What is painted, and how often. All but the first teach what the ball in play is not."""
QUALITY = (16, 33)
"""The range of x264's quantiser."""
SHEET = 16
"""Patches along the side of the picture that is encoded."""


def paste_balls(backgrounds: np.ndarray, flights: np.ndarray, rng: np.random.Generator) -> Examples:
    """One sheet of examples, from SHEET squared patches with no ball and the steps of `flight_steps`."""
    count = len(backgrounds)
    kind = rng.choice(list(KINDS), count, p=list(KINDS.values()))
    radius = RADIUS[0] * (RADIUS[1] / RADIUS[0]) ** rng.beta(1.5, 2.0, count)
    steps = _steps(flights, radius, rng) * (kind != "resting")[:, None, None]
    leaving = rng.integers(2, size=count)
    streak = steps[np.arange(count), leaving] * (0.25 * rng.random((count, 1)) ** 1.7)
    streak *= np.minimum(1, LONGEST_HALF_BLUR / (np.linalg.norm(streak, axis=1, keepdims=True) + 1e-6))
    middle = rng.normal(0, 1.2 + radius[:, None] / 4, (count, 2)).clip(-NEAR, NEAR)
    middle += streak * rng.uniform(-0.7, 0.7, (count, 1))
    aside = _turned(np.array([[1.0, 0.0]]), rng.uniform(0, 2 * np.pi, count))
    aside *= (FAR + np.linalg.norm(streak, axis=1) + radius / 2 + rng.uniform(0, 4, count))[:, None]
    middle = np.where((kind == "beside")[:, None], aside, middle)

    centres = middle[:, None] + np.concatenate([np.zeros((count, 1, 2)), steps], axis=1)
    cover, height = _coverage(centres, streak, radius, rng)
    cover *= (kind != "nothing")[:, None, None, None]
    light = 1 - rng.uniform(0, 0.35, (count, 1, 1, 1)).astype(np.float32) * height
    colour = _colours(kind == "other colour", radius, rng)[:, None, None, None] * light[..., None]
    change = cover[..., None] * (colour - backgrounds)

    answers = np.zeros(count, ANSWER)
    answers["ball"] = answers["exact"] = kind == "ball"
    answers["point"], answers["streak"] = middle, streak
    visible = np.abs(change[:, 0]).reshape(count, -1).max(axis=1) > MIN_CONTRAST * (1 + 1.5 / radius)
    painted = (backgrounds + change).clip(0, 255).astype(np.uint8)
    return Examples(_compress(painted, int(rng.integers(*QUALITY))), answers)[visible | (kind != "ball")]


def _steps(flights: np.ndarray, radius: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Real steps, turned at random; a nearer, larger ball covers more pixels."""
    steps = flights[rng.integers(len(flights), size=len(radius))]
    steps = steps * (rng.lognormal(0, 0.6, len(radius)) * (radius / 2.5) ** 0.7)[:, None, None]
    steps *= np.maximum(1, radius[:, None] / 2 / (np.linalg.norm(steps, axis=2) + 1e-3))[..., None]
    return _turned(steps, rng.uniform(0, 2 * np.pi, (len(radius), 1)))


def _turned(vectors: np.ndarray, angle: np.ndarray) -> np.ndarray:
    turned = (vectors[..., 0] + 1j * vectors[..., 1]) * np.exp(1j * angle)
    return np.stack([turned.real, turned.imag], axis=-1)


def _coverage(
    centres: np.ndarray, streak: np.ndarray, radius: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For how much of the exposure the ball covers each pixel of each view, and how far down the ball that pixel is."""

    def per_patch(values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32)[:, None, None, None]

    grid = np.arange(PATCH, dtype=np.float32) + 0.5 - PATCH / 2
    x, y = (grid - centres.astype(np.float32)[..., axis, None] for axis in range(2))
    x, y = x[:, :, None, :], y[:, :, :, None]
    angle = np.arctan2(streak[:, 1], streak[:, 0])
    cos, sin, half = per_patch(np.cos(angle)), per_patch(np.sin(angle)), per_patch(np.linalg.norm(streak, axis=1))
    along, across, size = np.abs(x * cos + y * sin), y * cos - x * sin, per_patch(radius)
    distance = np.sqrt(np.maximum(along - half, 0) ** 2 + across**2)
    softness = per_patch(rng.uniform(1.0, 2.8, len(radius)) + radius * rng.uniform(0, 0.3, len(radius)))
    edge = (0.5 + (size - distance) / softness).clip(0, 1)
    # Light adds up before the camera's gamma, so a blur is brighter than its share of the exposure.
    dwell = np.minimum(1, size / (half + 1e-3)) ** per_patch(rng.uniform(0.5, 1, len(radius)))
    return edge * edge * (3 - 2 * edge) * dwell, (y / (size + half)).clip(-1, 1)


def _colours(wrong: np.ndarray, radius: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count = len(wrong)
    washed = rng.random((count, 1)) * np.minimum(1, 3 / radius[:, None])
    ball = (YELLOW + washed * (WHITE - YELLOW) + rng.normal(0, [14, 6, 16], (count, 3))) * rng.uniform(
        [[0.45]] * count, 1.2
    ).clip(max=1.08)
    others = np.array([[15, 15, 15], [40, 35, 45], [200, 40, 40], [50, 80, 210], [210, 110, 170], [90, 50, 35]])
    other = others[rng.integers(len(others), size=count)] + rng.normal(0, 12, (count, 3))
    return np.where(wrong[:, None], other, ball).astype(np.float32)


def _compress(patches: np.ndarray, quality: int) -> np.ndarray:
    """The patches after H.264, as three frames of one sheet, off the codec's grid of blocks."""
    side = SHEET * PATCH
    sheets = patches.reshape(SHEET, SHEET, 3, PATCH, PATCH, 3).transpose(2, 0, 3, 1, 4, 5).reshape(3, side, side, 3)
    shift = quality % 8
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt = side, side, "yuv420p"
    encoder.options = {"qp": str(quality), "preset": "veryfast", "threads": "1", "bf": "0"}
    decoder.thread_count, packets = 1, []
    for index, view in enumerate((1, 0, 2)):
        frame = av.VideoFrame.from_ndarray(np.roll(sheets[view], shift, axis=(0, 1)), format="rgb24")
        frame.pts = index
        packets += encoder.encode(frame)
    frames = [frame for packet in [*packets, *encoder.encode(), None] for frame in decoder.decode(packet)]
    sheets = np.roll([frames[index].to_ndarray(format="rgb24") for index in (1, 0, 2)], -shift, axis=(1, 2))
    return sheets.reshape(3, SHEET, PATCH, SHEET, PATCH, 3).transpose(1, 3, 0, 2, 4, 5).reshape(patches.shape)
