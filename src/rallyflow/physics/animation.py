"""The animation of the simulated body over its reference, drawn with OpenCV so that no OpenGL is needed."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from rallyflow.physics.body import JOINTS, POINTS, SOLES, TIPS
from rallyflow.physics.reference import Reference
from rallyflow.physics.simulation import Simulation
from rallyflow.skeletons.joints import SIDES
from rallyflow.video.writer import write_video

SIZE = 400
"""The side in pixels of each square view of the animation."""
VIEW_M = 2.6
"""Metres that a view of the animation spans, unless the bodies drift further apart."""
AZIMUTHS = (90, 0)
"""The azimuths in degrees of the animation's two views: from the body's right and its front, in the first frame."""
ELEVATION = 15
"""Degrees by which both views of the animation look down."""
FOLLOW_FRAMES = 8
"""Standard deviation in frames of the Gaussian filter that steadies the views as they follow the bodies."""
TILE_M = 0.5
"""Metres between the lines of the grid on the animation's floor."""
TILES = 12
"""The number of tiles along each side of the animation's floor."""
BODY_WEIGHT_M = 0.6
"""The length in metres at which a force of one body weight is drawn."""
WHITE = (255, 255, 255)
FLOOR = (225, 225, 225)
GREY = (175, 175, 175)
TEXT = (60, 60, 60)
BLUE = (31, 111, 180)
ORANGE = (224, 130, 20)
RED = (192, 57, 43)
_LINKS = [
    *((joint.parent, joint.name) for joint in JOINTS),
    *((joint, tip) for tip, joint in TIPS.items()),
    *((f"{side}_heel", f"{side}_toe") for side in SIDES),
]
BONES = np.array([[POINTS.index(start), POINTS.index(end)] for start, end in _LINKS])


def animate(reference: Reference, simulation: Simulation, path: Path) -> None:
    """Write an MP4 of the simulated body over its reference."""
    frames = ((frame / reference.fps, image) for frame, image in enumerate(draw_frames(reference, simulation)))
    write_video(path, frames, reference.fps)


def draw_frames(reference: Reference, simulation: Simulation) -> Iterator[np.ndarray]:
    """The animation's RGB image for each frame: two views that follow the simulated body and its reference."""
    centres = gaussian_filter1d((reference.com + simulation.com) / 2, FOLLOW_FRAMES, axis=0, mode="nearest") * (1, 1, 0)
    spans = np.maximum(VIEW_M, VIEW_M / 2 + np.linalg.norm(reference.com - simulation.com, axis=1))
    spans = gaussian_filter1d(spans, FOLLOW_FRAMES, mode="nearest")
    times = reference.times
    for frame, (centre, span) in enumerate(zip(centres, spans, strict=True)):
        views = [_View(centre, azimuth, span) for azimuth in AZIMUTHS]
        for view in views:
            view.draw(_floor_lines(centre), FLOOR, 1)
            view.draw(reference.points[frame, BONES], GREY, 7)
            view.draw(simulation.points[frame, BONES], RED if any(simulation.fallen[: frame + 1]) else BLUE, 3)
            feet = simulation.points[frame, SOLES].reshape(2, 2, 3).mean(axis=1)
            view.draw(np.stack([feet, feet + BODY_WEIGHT_M * simulation.forces[frame]], axis=1), ORANGE, 2)
        image = np.hstack([view.image for view in views])
        legend = {f"{times[frame]:.2f} s": TEXT, "reference": GREY, "simulated": BLUE, "ground force": ORANGE}
        for line, (text, colour) in enumerate(legend.items()):
            cv2.putText(image, text, (10, 20 + 18 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)
        yield image


class _View:
    """One view of the animation: an orthographic camera and the image that it draws on."""

    def __init__(self, centre: np.ndarray, azimuth: float, span_m: float) -> None:
        axes = Rotation.from_euler("yz", [-ELEVATION, -azimuth], degrees=True).as_matrix()
        self._centre = centre
        self._projection = axes[:, 1:] * (1, -1) * SIZE / span_m
        self.image = np.full((SIZE, SIZE, 3), WHITE, np.uint8)

    def draw(self, lines: np.ndarray, colour: tuple[int, int, int], width: int) -> None:
        """Draw 3D line segments, `width` pixels wide, from their (lines, 2, 3) ends in metres."""
        pixels = (lines - self._centre) @ self._projection + (SIZE / 2, 0.85 * SIZE)
        cv2.polylines(self.image, list((16 * pixels).astype(np.int32)), False, colour, width, cv2.LINE_AA, shift=4)


def _floor_lines(centre: np.ndarray) -> np.ndarray:
    reach = TILE_M * TILES / 2
    along = np.array([[[at, -reach, 0], [at, reach, 0]] for at in np.linspace(-reach, reach, TILES + 1)])
    return np.vstack([along, along[..., [1, 0, 2]]]) + np.round(centre / TILE_M) * TILE_M
