"""Fit a camera to the court's lines and the net's tape, measured across each to a fraction of a pixel."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rallyflow.court.adjustment import Belief, Observations, adjust, jacobian
from rallyflow.court.markings import (
    ALLEY,
    LINES,
    RESOLVED_PIXELS,
    STRIPES,
    TAPE_WIDTH,
    Samples,
    below_tape,
    sample_stripes,
)
from rallyflow.geometry.camera import Camera

SPACING = 1 / 120
"""The spacing of the points at which the court's lines are measured, as a share of the picture's diagonal."""
TAPS = np.linspace(-0.4, 0.4, 4, dtype=np.float32)
"""Offsets along a court line, in sample spacings, at which its brightness profiles are averaged against noise."""
SIDE = 2
"""Steps from a court line's middle to the ground beside it. A step is half its width, and at least a pixel."""
MIN_CONTRAST = 1.5
"""The least grey levels by which a court line is brighter than the ground on either side, after smoothing."""
PIXEL_SD = 0.7
"""Standard deviation in pixels of one measurement of a court line: generous, as neighbours' errors are correlated."""
PAINT_SD_M = 0.01
"""Standard deviation in metres of a court line's true place: paint is not exact, and the ground is not flat."""
TAPE_SD_M = 0.1
"""Standard deviation in metres of a point on the net's tape. They sag together, so all tell its height to 2 cm."""
NEAR_PIXELS = 1.5
"""Pixels, plus `NEAR_M` metres, within which a court line must be found of its projection to count as seen."""
NEAR_M = 0.03
"""Metres, on top of `NEAR_PIXELS`, within which a court line must be found of its projection to count as seen."""
CLEAR_WIDTH = 1.0
"""The width in pixels from which a court line is expected to show. A thinner one may be too faint."""
THROUGH_NET = 0.3
"""The probability that a court line behind the net shows through it."""
CLUTTER_CONTRAST = 0.5
"""The share of the court lines' usual contrast from which a mark beside them is clutter, and not the ground's grain."""


@dataclass(frozen=True)
class Fit:
    """A fitted camera, and what the picture shows where it projects the court's lines and the net's tape."""

    belief: Belief
    samples: Samples
    misses: np.ndarray
    """(n,) pixels from each projected sample point to the court line in the picture; NaN where none is near."""
    expected: np.ndarray
    """(n,) the probability that the court line would be seen at each sample point, if the camera is right."""
    spacing: float
    """The length of court line, in pixels, that each sample point stands for."""

    @property
    def camera(self) -> Camera:
        return self.belief.camera

    def lengths(self) -> tuple[np.ndarray, np.ndarray]:
        """(stripes,) the pixels of each court line and net tape that are seen, and that should be but are not."""
        is_seen = np.isfinite(self.misses)
        distinct = np.minimum(self.samples.scale * ALLEY / RESOLVED_PIXELS, 1)
        seen, missing = is_seen * distinct, ~is_seen * self.expected
        seen, missing = (np.bincount(self.samples.stripe, each, len(STRIPES)) for each in (seen, missing))
        return self.spacing * seen, self.spacing * missing

    @property
    def score(self) -> float:
        """A court fit's score: pixels of line and net tape that are seen, less those of line that are missing.

        A net may have no tape.
        """
        seen, missing = self.lengths()
        return float(seen.sum() - missing[: len(LINES)].sum())

    @property
    def support(self) -> float:
        """The share of the court's painted lines in view that is found in the picture."""
        seen, missing = (each[: len(LINES)].sum() for each in self.lengths())
        return float(seen / max(seen + missing, 1))

    @property
    def scatter(self) -> float:
        """A court fit's mean error on the painted lines, in pixels. One not seen counts as `NEAR_PIXELS`."""
        misses = np.fmin(np.abs(self.misses), NEAR_PIXELS)
        return float(np.average(misses, weights=self.expected * ~self.samples.is_tape + 1e-9))

    def pixel_error(self) -> float:
        """The standard error in pixels of a projected court point: the fit's own, and the scatter about it."""
        slopes = jacobian(self.camera, self.samples.points)
        variance = np.einsum("nij,nij->", slopes @ np.linalg.inv(self.belief.information), slopes) / (2 * len(slopes))
        return float(np.sqrt(variance + np.nanmean(self.misses[~self.samples.is_tape] ** 2)))


def refine(grey: np.ndarray, camera: Camera, prior: Belief, reaches: tuple[float, ...]) -> Fit | None:
    """Refine a camera on the court's lines, from up to the first of `reaches` pixels off. None if it loses them.

    In each round the stripes are sought within the next reach, and a robust least-squares step is taken.
    """
    size, spacing = (grey.shape[1], grey.shape[0]), SPACING * float(np.hypot(*grey.shape))
    belief = Belief(camera, prior.information)
    for reach in reaches:
        samples = _unmistakable(sample_stripes(belief.camera, size, spacing), belief.camera)
        offsets, _ = measure(grey, samples, reach, spacing)
        found, offsets = samples[np.isfinite(offsets)], offsets[np.isfinite(offsets)]
        if len(found) < len(prior.information):
            return None
        sd = np.hypot(PIXEL_SD, found.scale * np.where(found.is_tape, TAPE_SD_M, PAINT_SD_M))
        pixels = found.pixels + offsets[:, None] * found.normals
        for scale in (reach / 2, reach / 4):
            cauchy = np.sqrt(1 + (offsets / np.maximum(scale, sd)) ** 2)
            seen = Observations(found.points, pixels, found.normals, sd * cauchy)
            belief = adjust(belief.camera, seen, prior, 1)
            offsets = seen.misses(belief.camera)
    return inspect(grey, belief)


def inspect(grey: np.ndarray, belief: Belief) -> Fit | None:
    """Measure the picture where a camera projects the court's lines. None if it projects none into the picture."""
    spacing = SPACING * float(np.hypot(*grey.shape))
    samples = _unmistakable(sample_stripes(belief.camera, (grey.shape[1], grey.shape[0]), spacing), belief.camera)
    if not len(samples):
        return None
    near = NEAR_PIXELS + samples.scale * np.where(samples.is_tape, TAPE_SD_M, NEAR_M)
    offsets, _ = measure(grey, samples, 2 * NEAR_PIXELS, spacing)
    expected = np.minimum(samples.widths / CLEAR_WIDTH, 1)
    expected *= np.where(below_tape(belief.camera, samples.points) > 0, THROUGH_NET, 1)
    return Fit(belief, samples, np.where(np.abs(offsets) < near, offsets, np.nan), expected, spacing)


def clutter(grey: np.ndarray, fit: Fit) -> float:
    """The share of the places beside a fitted court's lines, where a real court is bare, that look like a line too."""
    lines = fit.samples[np.isfinite(fit.misses) & ~fit.samples.is_tape]
    lines = lines[lines.scale * ALLEY > 2 * RESOLVED_PIXELS]
    if not len(lines):
        return 1.0
    usual = np.median(measure(grey, lines, NEAR_PIXELS, fit.spacing)[1])
    aside = lines.normals * (lines.scale * ALLEY / 2 * (-1) ** np.arange(len(lines)))[:, None]
    _, contrast = measure(grey, replace(lines, pixels=lines.pixels + aside), NEAR_PIXELS, fit.spacing)
    return float(np.mean(contrast > CLUTTER_CONTRAST * usual))


def measure(grey: np.ndarray, samples: Samples, reach: float, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """(n,) pixels along each sample point's normal to the middle of the court line, and (n,) that line's contrast.

    NaN and 0 where there is none within `reach` pixels.
    """
    if not len(samples):
        return np.empty(0), np.empty(0)
    step = np.maximum(samples.widths / 2, 1).astype(np.float32)
    half = int(np.ceil(reach)) + 1
    steps = np.arange(-half - SIDE - 3, half + SIDE + 4, dtype=np.float32)
    pixels, normals = samples.pixels.astype(np.float32), samples.normals.astype(np.float32)
    taps = pixels[:, None] + spacing * TAPS[:, None] * (normals[:, None, ::-1] * np.array([1, -1], np.float32))
    x, y = (taps[:, :, axis, None] + (normals[:, axis] * step)[:, None, None] * steps for axis in (0, 1))
    flat = (-1, len(steps))
    profiles = cv2.remap(grey, x.reshape(flat), y.reshape(flat), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    taken = profiles.astype(np.float32).reshape(x.shape)
    profiles = taken.mean(axis=1)
    smooth = (profiles[:, :-2] + 4 * profiles[:, 1:-1] + profiles[:, 2:]) / 6
    left, right = (smooth[:, SIDE:-SIDE] - side for side in (smooth[:, : -2 * SIDE], smooth[:, 2 * SIDE :]))
    ridge, contrast = (left + right) / 2, np.minimum(left, right)[:, 1:-1]
    places = steps[SIDE + 2 : -SIDE - 2]
    is_peak = (ridge[:, 1:-1] >= ridge[:, :-2]) & (ridge[:, 1:-1] > ridge[:, 2:]) & (contrast > MIN_CONTRAST)
    limit = (reach + samples.widths * np.where(samples.is_tape, 2, 0.5))[:, None] / step[:, None] + 0.5
    score = is_peak * (np.abs(places) <= limit) * np.sqrt(np.abs(contrast)) / (1 + 2 * (places / limit) ** 2)
    rows, best = np.arange(len(samples)), score.argmax(axis=1)
    before, peak, after = (ridge[rows, best + shift] for shift in range(3))
    middle = places[best] + (after - before) / np.maximum(2 * (2 * peak - before - after), 1e-6)
    roughness = taken[rows, :, best + SIDE + 2].std(axis=1)
    is_found = (score[rows, best] > 0) & (peak > roughness)
    return np.where(is_found, middle * step, np.nan), is_found * contrast[rows, best]


def _unmistakable(samples: Samples, camera: Camera) -> Samples:
    """The sample points on the court's lines, without those that the net's tape hides or may be mistaken for."""
    gap = np.abs(below_tape(camera, samples.points) - TAPE_WIDTH / 2) - TAPE_WIDTH
    return samples[~(gap * camera.focal[0] / np.linalg.norm(camera.position) < NEAR_PIXELS)]
