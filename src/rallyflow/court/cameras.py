"""Each frame's camera in court coordinates, as it is stored for the later stages."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from rallyflow.court.calibration import CORNERS
from rallyflow.geometry.camera import Camera
from rallyflow.tables import write_table

COLUMNS = ("frame", "x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
TYPED_PIXEL_ERROR = 1 / 720
"""The standard error of a court corner that a person typed, as a share of the picture's shorter side."""
COEFFICIENTS = 8
"""The number of OpenCV's distortion coefficients that are stored for a camera."""


@dataclass(frozen=True)
class CourtCameras:
    """The camera in court coordinates for each frame of a clip, margins included. NaN where no court is seen."""

    rotation: np.ndarray
    """(frames, 3, 3) each frame's camera rotation, from court axes to the camera's own."""
    position: np.ndarray
    focal: np.ndarray
    centre: np.ndarray
    distortion: np.ndarray
    pixel_error: np.ndarray
    """(frames,) the standard error, in pixels, of where the camera puts a point of the court."""
    width: int
    """The video's width in pixels. A camera's own `width` is that of a picture centred on its principal point."""
    height: int
    first_frame: int = 0

    @classmethod
    def unseen(cls, frames: int, width: int, height: int, first_frame: int = 0) -> Self:
        """Cameras for frames in none of which a court is seen: all NaN."""
        shapes = ((3, 3), (3,), (2,), (2,), (COEFFICIENTS,), ())
        rotation, position, focal, centre, distortion, error = (np.full((frames, *each), np.nan) for each in shapes)
        return cls(rotation, position, focal, centre, distortion, error, width, height, first_frame)

    @classmethod
    def fixed(
        cls,
        camera: Camera,
        frames: int,
        width: int,
        height: int,
        first_frame: int = 0,
        pixel_error: float | None = None,
    ) -> Self:
        """Court cameras that are one fixed camera in every frame. Its error is that of typed corners, unless given."""
        cameras = cls.unseen(frames, width, height, first_frame)
        cameras.put(slice(None), camera, TYPED_PIXEL_ERROR * min(width, height) if pixel_error is None else pixel_error)
        return cameras

    def __len__(self) -> int:
        return len(self.position)

    @property
    def frames(self) -> np.ndarray:
        """(frames,) the video's frame number for each of the court's cameras."""
        return self.first_frame + np.arange(len(self))

    @property
    def seen(self) -> np.ndarray:
        """(frames,) whether the court is seen in each frame, so that its camera is known."""
        return np.isfinite(self.position[:, 0])

    def at(self, frame: int) -> Camera | None:
        """The camera of the video's frame of this number; None where no court is seen, or outside the span."""
        row = frame - self.first_frame
        if not 0 <= row < len(self) or np.isnan(self.position[row, 0]):
            return None
        distortion = tuple(self.distortion[row].tolist())
        return Camera(self.rotation[row], self.position[row], self.focal[row], self.centre[row], distortion)

    def seen_among(self, frames: range) -> np.ndarray:
        """The numbers of the frames in this range in which the court's camera is known."""
        first, stop = (max(frame - self.first_frame, 0) for frame in (frames.start, frames.stop))
        return self.first_frame + first + np.flatnonzero(np.isfinite(self.position[first:stop, 0]))

    def put(self, rows: slice | int, camera: Camera, pixel_error: float) -> None:
        """Store a camera and its error in pixels for these rows of frames."""
        self.rotation[rows], self.position[rows] = camera.rotation, camera.position
        self.focal[rows], self.centre[rows] = camera.focal, camera.centre
        self.distortion[rows] = np.pad(camera.distortion, (0, COEFFICIENTS - len(camera.distortion)))
        self.pixel_error[rows] = pixel_error

    def corners(self) -> np.ndarray:
        """(frames, 4, 2) pixels of the doubles corners: near left, near right, far right, far left.

        They may lie outside the picture. NaN where no court is seen, and for a corner behind the camera.
        """
        corners = np.full((len(self), 4, 2), np.nan)
        for row in np.flatnonzero(self.seen).tolist():
            if (camera := self.at(self.first_frame + row)) is not None:
                corners[row] = camera.project(CORNERS)
        return corners

    def write_csv(self, path: Path) -> None:
        cells = self.corners().reshape(-1, 8).round(2)
        rows = ((frame, *row.tolist()) for frame, row in enumerate(cells, self.first_frame))
        write_table(path, COLUMNS, (dict(zip(COLUMNS, row, strict=True)) for row in rows))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})
