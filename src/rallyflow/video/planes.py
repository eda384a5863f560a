"""A picture in the decoder's own planes, of which only the parts that are asked for become RGB."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

RED_AND_BLUE_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
"""The weights of red and blue in luma, by FFmpeg's number for a frame's colour space: BT.709 and BT.2020."""
BT601_SHARES = (0.299, 0.114)
"""The weights of red and blue in luma in any other colour space, as FFmpeg takes them."""


@dataclass(frozen=True)
class Planes:
    """Y, U and V as they are stored: not turned upright, and with as few colour samples as the codec keeps."""

    yuv: tuple[np.ndarray, ...]
    bits: int
    to_rgb: np.ndarray
    """(3, 4) from Y, U and V bytes to full-range RGB."""

    @classmethod
    def of(cls, frame: av.VideoFrame, converter: VideoReformatter) -> Self:
        """Views of a frame's memory. A format that has no such planes, such as a screen recording's, is converted."""
        if not frame.format.name.startswith("yuv") or frame.format.is_big_endian:
            frame = converter.reformat(
                frame, format="yuv444p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.JPEG, threads=1
            )
        bits = frame.format.components[0].bits
        rows = (
            np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else np.uint16).reshape(plane.height, -1)
            for plane in frame.planes[:3]
        )
        yuv = tuple(each[:, : plane.width] for each, plane in zip(rows, frame.planes, strict=False))
        return cls(yuv, bits, _to_rgb(frame.colorspace, frame.color_range == ColorRange.JPEG))

    def shrunk(self, plane: int, size: tuple[int, int]) -> np.ndarray:
        """The bytes of plane 0, 1 or 2 at a width and height. It is halved first, so that no sample is left out."""
        image = self.yuv[plane]
        while image.shape[1] > 2 * size[0]:
            image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
        return self._bytes(image if image.shape[::-1] == size else cv2.resize(image, size))

    def patches(self, places: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """(patches, height, width, RGB) bytes of an even `size`, with colour at half the resolution as in a video.

        `places` is (patches, 2, 3): from a patch's pixels to shares of the stored picture's width and height.
        """
        height, width = self.yuv[0].shape
        scale = float(np.hypot(width * places[:, 0, :2], height * places[:, 1, :2]).max())
        taps, method = math.ceil(scale / 2 - 0.01), cv2.INTER_CUBIC if scale < 0.99 else cv2.INTER_LINEAR
        [luma] = _sample(self.yuv[:1], places, size, taps, 1, method)
        chroma = _sample(self.yuv[1:], places, size, taps, 2, method)
        colour = (cv2.resize(plane, luma.shape[::-1], interpolation=cv2.INTER_NEAREST) for plane in chroma)
        return cv2.transform(self._bytes(cv2.merge([luma, *colour])), self.to_rgb).reshape(-1, *size[::-1], 3)

    def _bytes(self, image: np.ndarray) -> np.ndarray:
        return image if self.bits == 8 else cv2.convertScaleAbs(image, alpha=2.0 ** (8 - self.bits))


def _sample(
    planes: tuple[np.ndarray, ...], places: np.ndarray, size: tuple[int, int], taps: int, step: int, method: int
) -> list[np.ndarray]:
    """For each plane, its patches one below another. A sample stands for `step` pixels, and is a mean of `taps`²."""
    height, width = planes[0].shape
    columns, rows = (side // step for side in size)
    to_plane = places.swapaxes(0, 1) * [[[width]], [[height]]] - [0, 0, 0.5]  # OpenCV's centres are whole numbers.
    x, y = (to_plane.astype(np.float32) @ _grid(columns * taps, rows * taps, step / taps)).reshape(
        2, -1, columns * taps
    )
    strips = [cv2.remap(plane, x, y, method, borderMode=cv2.BORDER_REPLICATE) for plane in planes]
    if taps == 1:
        return strips
    return [cv2.resize(strip, (columns, rows * len(places)), interpolation=cv2.INTER_AREA) for strip in strips]


@cache
def _grid(columns: int, rows: int, step: float) -> np.ndarray:
    """(3, rows * columns) the x, y and 1 of each cell's centre."""
    x, y = np.meshgrid(step * (np.arange(columns) + 0.5), step * (np.arange(rows) + 0.5))
    return np.stack([x, y, np.ones_like(x)]).reshape(3, -1).astype(np.float32)


@cache
def _to_rgb(colour_space: int, is_full_range: bool) -> np.ndarray:
    red, blue = RED_AND_BLUE_SHARES.get(colour_space, BT601_SHARES)
    luma = np.array([red, 1 - red - blue, blue])
    from_rgb = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    levels, black = ([255, 255, 255], [0, 128, 128]) if is_full_range else ([219, 224, 224], [16, 128, 128])
    linear = np.linalg.inv(from_rgb) * 255 / levels
    return np.column_stack([linear, -linear @ black]).astype(np.float32)
