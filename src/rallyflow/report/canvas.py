"""Draw on a video frame in YUV, the codec's own format. Converting to RGB and back would cost more than decoding."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

Colour = tuple[int, int, int]
"""A colour as red, green and blue, from 0 to 255."""
TO_YUV = np.array([[0.1826, 0.6142, 0.0620], [-0.1006, -0.3386, 0.4392], [0.4392, -0.3989, -0.0403]])
"""The matrix from RGB to YUV: BT.709 at limited range. In a video of another matrix the hues are a little off."""
BLACK = np.array([16, 128, 128])
TEXT_SCALE = 0.55


@dataclass(frozen=True)
class Canvas:
    """A video frame's Y, U and V planes, to draw on. Positions are in pixels of the Y plane."""

    planes: list[np.ndarray]
    """A video frame's planes: Y, and then U and V at half its size."""

    def lines(self, ends: list[np.ndarray], colour: Colour) -> None:
        for plane, halvings, value in self._inks(colour):
            cv2.polylines(plane, ends, False, value, 1, cv2.LINE_AA, halvings)

    def circle(self, x: int, y: int, radius: int, colour: Colour, thickness: int) -> None:
        for plane, halvings, value in self._inks(colour):
            cv2.circle(plane, (x, y), radius, value, thickness, cv2.LINE_AA, halvings)

    def text(self, x: int, y: int, words: str, colour: Colour) -> None:
        for plane, halvings, value in self._inks(colour):
            place, scale = (x >> halvings, y >> halvings), TEXT_SCALE / 2**halvings
            cv2.putText(plane, words, place, cv2.FONT_HERSHEY_SIMPLEX, scale, value, 1, cv2.LINE_AA)

    def paste(self, planes: list[np.ndarray], x: int, y: int) -> None:
        """Paste an image's Y, U and V planes onto a video frame at an even x and y, cropped to the frame."""
        for own, other, halvings in zip(self.planes, planes, (0, 1, 1), strict=True):
            covered = own[y >> halvings :, x >> halvings :][: other.shape[0], : other.shape[1]]
            covered[:] = other[: covered.shape[0], : covered.shape[1]]

    def to_frame(self, colorspace: int) -> av.VideoFrame:
        stacked = np.concatenate([plane.ravel() for plane in self.planes]).reshape(-1, self.planes[0].shape[1])
        frame = av.VideoFrame.from_ndarray(stacked, format="yuv420p")
        frame.colorspace, frame.color_range = colorspace, ColorRange.MPEG
        return frame

    def _inks(self, colour: Colour) -> Iterator[tuple[np.ndarray, int, tuple[float]]]:
        """For each YUV plane of a frame: its array, how often its size is halved, and a colour's value in it."""
        return zip(self.planes, (0, 1, 1), _yuv(colour), strict=True)


def to_planes(image: np.ndarray) -> list[np.ndarray]:
    """Convert a (height, width, 3) RGB image with even sides to the Y, U and V planes of 4:2:0 video."""
    luma, *chroma = (BLACK + image @ TO_YUV.T).round().astype(np.uint8).transpose(2, 0, 1)
    return [luma, *(cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for plane in chroma)]


@cache
def _yuv(colour: Colour) -> list[tuple[float]]:
    return [(value,) for value in (BLACK + TO_YUV @ colour).tolist()]
