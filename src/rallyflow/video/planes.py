"""A picture in the decoder's own planes, of which only the parts that are asked for become RGB."""

import math
from collections.abc import Sequence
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
    """A picture's Y, U and V planes as stored: not upright, and with as few colour samples as the codec keeps."""

    yuv: tuple[np.ndarray, ...]
    bits: int
    to_rgb: np.ndarray
    """(3, 4) the matrix from Y, U and V bytes to full-range RGB."""

    @classmethod
    def of(cls, frame: av.VideoFrame, converter: VideoReformatter) -> Self:
        """A frame's planes, as views of its memory.

        A format that has none, such as a screen recording's, is converted.
        """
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

    def shrunk(self, plane: int, size: tuple[int, int], is_sampled: bool) -> np.ndarray:
        """The picture's Y, U or V plane (0 to 2) as bytes at a size. Unless `is_sampled`, all pixels count."""
        image = self.yuv[plane]
        while image.shape[1] > 2 * size[0] and not is_sampled:
            image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
        if image.shape[::-1] != size:
            image = cv2.resize(
                image, size, interpolation=cv2.INTER_CUBIC if size[0] > image.shape[1] else cv2.INTER_LINEAR
            )
        return _bytes(image, self.bits)


def cut(pictures: Sequence[Planes], places: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(pictures, patches, height, width, RGB) bytes of patches of an even `size`, with colour at half the resolution.

    `places` is (pictures, patches, 2, 3): from a patch's pixels to shares of the stored picture's width and height.
    """
    first = pictures[0]
    height, width = first.yuv[0].shape
    scale = float(np.hypot(width * places[0, :, 0, :2], height * places[0, :, 1, :2]).max())
    taps, method = math.ceil(scale / 2 - 0.01), cv2.INTER_CUBIC if scale < 0.99 else cv2.INTER_LINEAR
    luma = _sample([picture.yuv[:1] for picture in pictures], places, size, taps, 1, method)
    chroma = _sample([picture.yuv[1:] for picture in pictures], places, size, taps, 2, method)
    blueness, redness = cv2.resize(chroma, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST).reshape(2, *luma.shape)
    rgb = cv2.transform(_bytes(cv2.merge([luma, blueness, redness]), first.bits), first.to_rgb)
    return rgb.reshape(len(pictures), -1, size[1], size[0], 3)


def _bytes(image: np.ndarray, bits: int) -> np.ndarray:
    return image if bits == 8 else cv2.convertScaleAbs(image, alpha=2.0 ** (8 - bits))


def _sample(
    pictures: list[tuple[np.ndarray, ...]], places: np.ndarray, size: tuple[int, int], taps: int, step: int, method: int
) -> np.ndarray:
    """Resample image patches into one strip, by plane and picture. A sample spans `step` pixels, in `taps`² taps."""
    columns, rows = size[0] // step * taps, size[1] // step * taps
    sizes = np.array([planes[0].shape[::-1] for planes in pictures])
    to_plane = (places.swapaxes(1, 2) * sizes[..., None, None]).astype(np.float32)
    to_plane[..., 2] -= 0.5  # OpenCV has pixels' centres at whole numbers.
    maps = (to_plane.reshape(-1, 3) @ _grid(columns, rows, step / taps)).reshape(len(pictures), 2, -1, columns)
    strip = np.empty((len(pictures[0]), *maps[:, 0].shape), pictures[0][0].dtype)
    for number, (planes, (x, y)) in enumerate(zip(pictures, maps, strict=True)):
        for plane, samples in zip(planes, strip[:, number], strict=True):
            cv2.remap(plane, x, y, method, samples, cv2.BORDER_REPLICATE)
    strip = strip.reshape(-1, columns)
    return strip if taps == 1 else cv2.resize(strip, None, fx=1 / taps, fy=1 / taps, interpolation=cv2.INTER_AREA)


@cache
def _grid(columns: int, rows: int, step: float) -> np.ndarray:
    """(3, rows * columns) the homogeneous pixel coordinates of each cell's centre in a sampling grid."""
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
