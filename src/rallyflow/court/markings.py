"""The court's painted lines and its net, and the part of them that a camera sees."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from rallyflow.court.adjustment import project
from rallyflow.geometry.camera import Camera
from rallyflow.tennis import HALF_LENGTH, HALF_WIDTH, LINE_WIDTH, NET_POST, SERVICE_LINE, net_height

DOUBLES = HALF_WIDTH["doubles"] - LINE_WIDTH / 2
"""Metres from the court's centre to the middle of a doubles sideline. The rules measure to the outer edge."""
SINGLES = HALF_WIDTH["singles"] - LINE_WIDTH / 2
"""Metres from the court's centre to the middle of a singles sideline."""
BASE = HALF_LENGTH - LINE_WIDTH / 2
"""Metres from the net to the middle of a baseline."""
SERVICE = SERVICE_LINE - LINE_WIDTH / 2
"""Metres from the net to the middle of a service line."""
LONG_LINES = {-DOUBLES: BASE, -SINGLES: BASE, 0.0: SERVICE, SINGLES: BASE, DOUBLES: BASE}
"""The lines along the court: each one's x, and how far it reaches in y, in metres."""
CROSS_LINES = {-BASE: DOUBLES, -SERVICE: SINGLES, SERVICE: SINGLES, BASE: DOUBLES}
"""The lines across the court: each one's y, and how far it reaches in x, in metres."""
LINES = np.array(
    [[(x, -y, 0), (x, y, 0)] for x, y in LONG_LINES.items()] + [[(-x, y, 0), (x, y, 0)] for y, x in CROSS_LINES.items()]
)
"""(9, 2, 3) the ends of the court's painted lines in metres, the lengthwise ones first."""
ALLEY = DOUBLES - SINGLES
"""The width in metres of the doubles alley, between the two lines that lie closest."""
RESOLVED_PIXELS = 5.0
"""The doubles alley's width in pixels under which court lines count for less, as several then match one image line."""
TAPE_WIDTH = 0.06
"""The width in metres of the white tape along the net's top."""
TAPE = np.array([[(x, 0, net_height(x) - TAPE_WIDTH / 2) for x in (0, side)] for side in (-DOUBLES, DOUBLES)])
"""(2, 2, 3) the ends of the two halves of the net's tape, in metres."""
STRIPES = np.concatenate([LINES, TAPE])
WIDTHS = np.array([LINE_WIDTH] * 5 + [1.5 * LINE_WIDTH, LINE_WIDTH, LINE_WIDTH, 1.5 * LINE_WIDTH] + [TAPE_WIDTH] * 2)
"""The width in metres of each court line and of the net's tape. A baseline is once to twice as wide as the others."""
ALONG = (STRIPES[:, 1] - STRIPES[:, 0]) / np.linalg.norm(STRIPES[:, 1] - STRIPES[:, 0], axis=1, keepdims=True)
ACROSS = np.array([(1, 0, 0)] * len(LONG_LINES) + [(0, 1, 0)] * len(CROSS_LINES) + [(0, 0, 1)] * len(TAPE))
GRID = np.array([(x, y, 0.0) for x in np.linspace(-DOUBLES, DOUBLES, 7) for y in np.linspace(-BASE, BASE, 13)])
"""(n, 3) a grid of points over the court, in metres. Reversed, it is the same grid seen from the other end."""
KNOTS = np.linspace(0, 1, 64)
"""The points at which a court line or the net's tape is projected into the picture, as shares of its length."""
NUDGE_M = 0.01
"""The step in metres of the finite differences that give a court line's direction and scale in the picture."""
ON_THE_NET = 0.5
"""Metres from the net's plane within which a camera is mounted on the net or its post, and looks past it."""
BORDER = 3
"""The width in pixels of the picture's border, in which no court line is measured."""


@dataclass(frozen=True)
class Samples:
    """Sample points on the court's lines and the net's tape, together called stripes, evenly spaced in the picture."""

    stripe: np.ndarray
    """(n,) the court line or half of the net's tape on which each sample point lies, as a row of `STRIPES`."""
    points: np.ndarray
    """(n, 3) the court coordinates, in metres, of the sample points on the court's lines."""
    pixels: np.ndarray
    """(n, 2) the pixels of the sample points on the court's lines."""
    normals: np.ndarray
    """(n, 2) the unit normal of the court line at each sample point, in the picture."""
    scale: np.ndarray
    """(n,) the picture's scale across the court line at each sample point, in pixels per metre."""

    @property
    def widths(self) -> np.ndarray:
        """(n,) the court line's width at each sample point, in pixels."""
        return self.scale * WIDTHS[self.stripe]

    @property
    def is_tape(self) -> np.ndarray:
        return self.stripe >= len(LINES)

    def __len__(self) -> int:
        return len(self.stripe)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def sample_stripes(camera: Camera, size: tuple[int, int], spacing: float) -> Samples:
    """A sample point every `spacing` pixels along the court's lines and the net's tape, within a picture's size."""
    knots = project(camera, STRIPES[:, :1] + KNOTS[:, None] * (STRIPES[:, 1:] - STRIPES[:, :1]))
    inside = in_picture(knots, size)
    steps = np.nan_to_num(np.linalg.norm(np.diff(knots, axis=1), axis=2)).clip(0, max(size))
    steps *= inside[:, 1:] | inside[:, :-1]
    ends = np.cumsum(steps)
    places = np.arange(spacing / 2, ends[-1], spacing)
    step = np.searchsorted(ends, places)
    stripe, knot = np.divmod(step, steps.shape[1])
    share = (knot + 1 - (ends[step] - places) / steps.ravel()[step]) * KNOTS[1]
    points = STRIPES[stripe, 0] + share[:, None] * (STRIPES[stripe, 1] - STRIPES[stripe, 0])
    samples = samples_at(camera, stripe, points)
    return samples[in_picture(samples.pixels, size) & (samples.scale > 0)]


def samples_at(camera: Camera, stripe: np.ndarray, points: np.ndarray) -> Samples:
    """The pixels, normals and scales with which a camera sees (n, 3) points on these court lines or the net's tape."""
    nudged = np.stack([points, points + NUDGE_M * ALONG[stripe], points + NUDGE_M * ACROSS[stripe]])
    pixels, ahead, aside = project(camera, nudged)
    normals = (ahead - pixels)[:, ::-1] * (1, -1)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    return Samples(stripe, points, pixels, normals, np.abs(np.vecdot(aside - pixels, normals)) / NUDGE_M)


def in_picture(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(...,) whether (..., 2) pixels lie in the picture, clear of its border."""
    x, y = pixels[..., 0], pixels[..., 1]
    return (x >= BORDER) & (x < size[0] - BORDER) & (y >= BORDER) & (y < size[1] - BORDER)


def below_tape(camera: Camera, points: np.ndarray) -> np.ndarray:
    """(n,) metres under the net's top at which the sight lines to (n, 3) points pass it; NaN if they pass beside it."""
    beyond = (points[:, 1] * camera.position[1] < 0) & (abs(camera.position[1]) > ON_THE_NET)
    share = camera.position[1] / np.where(beyond, camera.position[1] - points[:, 1], np.nan)
    x, _, z = (camera.position + share[:, None] * (points - camera.position)).T
    return np.where(np.abs(x) < NET_POST, net_height(x) - z, np.nan)
