"""Paint blurred balls on real flight paths into real patches."""

import numpy as np

from rallyflow.ball.patches import PATCH
from rallyflow.ball.track import BallLabels
from rallyflow.ball.views import ViewStream
from rallyflow.training.ball.codec import SHEET, compress
from rallyflow.training.ball.examples import ANSWER, FAR, NEAR, Examples

YELLOW, WHITE = np.array([215.0, 235.0, 70.0]), np.array([245.0, 250.0, 235.0])
"""A ball's colour lies between these: cameras and codecs wash most of it out of a small one."""
OTHER_COLOURS = np.array([[15, 15, 15], [40, 35, 45], [200, 40, 40], [50, 80, 210], [210, 110, 170], [90, 50, 35]])
SURFACES = np.array([[240, 242, 246], [205, 215, 230], [130, 175, 235], [200, 95, 50], [215, 135, 90], [130, 160, 80]])
"""Skies, clays and grass, which a few training videos cannot cover."""
TINTED = 0.3
"""The share of backgrounds that are given one of those colours."""
RADIUS, LONGEST_HALF_BLUR = (0.9, 7.5), 17.0
"""Patch pixels."""
MIN_CONTRAST = 8.0
"""Grey levels. A ball that differs less from what is behind it cannot be seen, and is not used."""
KINDS = {"ball": 0.7, "nothing": 0.14, "beside": 0.06, "resting": 0.03, "other colour": 0.07}
"""What is painted, and how often. All but the first teach what the ball in play is not."""


def flight_steps(labels: BallLabels, stream: ViewStream) -> np.ndarray:
    """(flights, 2): where a real ball is, from where it is now, in the views before and after."""
    path, step = labels.xy / stream.to_video @ [1, 1j], stream.step
    steps = np.column_stack([path[: -2 * step], path[2 * step :]]) - path[step:-step, None]
    unbroken = labels.frames[2 * step :] - labels.frames[: -2 * step] == 2 * step
    return steps[unbroken & np.isfinite(steps).all(axis=1)]


def paste_balls(grounds: Examples, flights: np.ndarray, rng: np.random.Generator) -> Examples:
    """One sheet of examples, from SHEET squared patches with no ball and the steps of `flight_steps`."""
    count, reduction = SHEET**2, grounds.answers["reduction"]
    kind = rng.choice(list(KINDS), count, p=list(KINDS.values()))
    radius = RADIUS[0] * (RADIUS[1] / RADIUS[0]) ** rng.beta(1.4 * reduction**0.4, 2.2)
    steps = _steps(flights, radius, rng) * (kind != "resting")[:, None]
    streak = steps[np.arange(count), rng.integers(2, size=count)] * 0.27 * rng.random(count) ** 1.3
    streak *= np.minimum(1, LONGEST_HALF_BLUR / (np.abs(streak) + 1e-6))
    middle = _directions(count, rng) * rng.rayleigh(1.4 + radius / 4).clip(max=NEAR)
    middle += streak * rng.uniform(-0.7, 0.7, count) * rng.integers(2, size=count)
    aside = _directions(count, rng) * (FAR + np.abs(streak) + radius / 2 + rng.uniform(0, 4, count))
    middle = np.where(kind == "beside", aside, middle)

    cover, height = _coverage(middle[:, None] + np.pad(steps, ((0, 0), (1, 0))), streak, radius, rng)
    cover *= _per_patch(kind != "nothing")
    light = 1 - _per_patch(rng.uniform(0, 0.35, count)) * height
    colour = _colours(kind == "other colour", radius * reduction, rng)[:, None, None, None] * light[..., None]
    backgrounds = _tinted(grounds.patches, rng)
    change = cover[..., None] * (colour - backgrounds)

    answers = np.zeros(count, ANSWER)
    answers["ball"] = answers["exact"] = kind == "ball"
    answers["reduction"], answers["point"], answers["streak"] = reduction, middle, streak
    contrast = np.abs(change[:, 0]).reshape(count, -1).max(axis=1)
    visible = contrast > MIN_CONTRAST * (1 + 3 / (radius + np.abs(streak) / 3))
    painted = compress((backgrounds + change).clip(0, 255).astype(np.uint8), rng)
    return Examples(painted, answers)[visible | (kind != "ball")]


def _steps(flights: np.ndarray, radius: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Real steps, turned at random; a nearer, larger ball covers more pixels."""
    scale = rng.lognormal(0, 0.75, len(radius)) * (radius / 2.5) ** 0.5 * _directions(len(radius), rng)
    steps = flights[rng.integers(len(flights), size=len(radius))] * scale[:, None]
    return steps * np.maximum(1, radius[:, None] / 2 / (np.abs(steps) + 1e-3))


def _coverage(
    centres: np.ndarray, streak: np.ndarray, radius: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For how much of the exposure the ball covers each pixel of each view, and how far down the ball that pixel is."""
    grid = np.arange(PATCH) + 0.5 - PATCH / 2
    away = (grid + 1j * grid[:, None]).astype(np.complex64) - centres.astype(np.complex64)[..., None, None]
    aligned = away * np.exp(-1j * _per_patch(np.angle(streak)))
    half, size = _per_patch(np.abs(streak)), _per_patch(radius)
    distance = np.sqrt(np.maximum(np.abs(aligned.real) - half, 0) ** 2 + aligned.imag**2)
    softness = _per_patch(rng.uniform(1.0, 3.0, len(radius)) + radius * rng.uniform(0, 0.3, len(radius)))
    edge = (0.5 + (size - distance) / softness).clip(0, 1)
    # Light adds up before the camera's gamma, so a blur is brighter than its share of the exposure.
    dwell = np.minimum(1, size / (half + 1e-3)) ** _per_patch(rng.uniform(0.5, 1, len(radius)))
    return edge * edge * (3 - 2 * edge) * dwell, (away.imag / (size + half)).clip(-1, 1)


def _colours(wrong: np.ndarray, radius: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count = len(wrong)
    washed = rng.random((count, 1)) * np.minimum(1, 3 / radius[:, None])
    ball = YELLOW + washed * (WHITE - YELLOW) + rng.normal(0, [14, 6, 16], (count, 3))
    ball *= 1.08 - 0.7 * rng.random((count, 1)) ** 2
    other = rng.choice(OTHER_COLOURS, count) + rng.normal(0, 12, (count, 3))
    return np.where(wrong[:, None], other, ball).astype(np.float32)


def _tinted(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    count = len(patches)
    share = _per_patch((rng.random(count) < TINTED) * rng.uniform(0.4, 0.95, count))[..., None]
    surface = (rng.choice(SURFACES, count) + rng.normal(0, 10, (count, 3))).astype(np.float32)
    return patches * (1 - share) + share * surface[:, None, None, None]


def _directions(count: int, rng: np.random.Generator) -> np.ndarray:
    return np.exp(2j * np.pi * rng.random(count))


def _per_patch(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None, None, None]
