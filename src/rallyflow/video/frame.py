"""One decoded frame, whose pixels are converted only when and where they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from rallyflow.video.planes import Planes, cut
from rallyflow.video.probe import Orientation


@dataclass(frozen=True)
class Frame:
    """A decoded frame. Its pixels are converted only when they are asked for."""

    index: int
    """The frame's number in the whole video, from 0, whatever span is read."""
    time: float
    """The frame's time, in seconds since the video's first frame."""
    raw: av.VideoFrame
    size: tuple[int, int]
    """The video's upright width and height, in square pixels."""
    orientation: Orientation = field(default_factory=Orientation)
    converter: VideoReformatter = field(default_factory=VideoReformatter, repr=False)
    """The pixel format converter, which a stream's frames share, as setting one up costs more than using it."""
    scaler: VideoReformatter = field(default_factory=VideoReformatter, repr=False)
    """The scaler for the first step of `subsampled_rgb`, which a stream's frames share, as it is costly to set up."""

    def rgb(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """The frame as upright (height, width, 3) full-range RGB bytes, scaled to `size` (width, height) if given."""
        width, height = self.orientation.turn_size(size or self.size)
        method = "AREA" if width < self.raw.width else "BICUBIC"
        image = self.converter.reformat(self.raw, width, height, "rgb24", interpolation=method, threads=1)
        return np.ascontiguousarray(self.orientation.upright(image.to_ndarray()))

    def grey(self, size: tuple[int, int]) -> np.ndarray:
        """The frame as upright (height, width) full-range grey levels, scaled to this width and height."""
        width, height = self.orientation.turn_size(size)
        method = "AREA" if width < self.raw.width else "BICUBIC"
        image = self.converter.reformat(self.raw, width, height, "gray", interpolation=method, threads=1)
        return np.ascontiguousarray(self.orientation.upright(image.to_ndarray()))

    def patches(self, places: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """(patches, height, width, RGB) bytes of patches of an even `size`. Nothing else of the frame is converted.

        `places` is (patches, 2, 3): any affine maps from a patch's pixels to the video's upright ones. In both, the top
        left pixel's centre is (0.5, 0.5). Beyond the frame its edge is repeated. Ask for patches of like scale
        together: the largest sets the cost of each.
        """
        return patches_of([self], places[None], size)[0]

    def plane(self, plane: int, size: tuple[int, int], *, is_sampled: bool = False) -> np.ndarray:
        """One plane of the frame, Y, U or V by number, as upright bytes in the video's own range at a width and height.

        Each is a mean of the pixels that it covers or, more quickly, `is_sampled` from their middle.
        """
        small = self.stored.shrunk(plane, self.orientation.turn_size(size), is_sampled)
        return np.ascontiguousarray(self.orientation.upright(small))

    @cached_property
    def stored(self) -> Planes:
        """The frame's Y, U and V planes, as the decoder stores them."""
        return Planes.of(self.raw, self.scaler)

    def planes(self, size: tuple[int, int]) -> list[np.ndarray]:
        """The frame's upright Y, U and V bytes of limited range: Y at an even `size`, and U and V at half of it."""
        width, height = self.orientation.turn_size(size)
        small = self.scaler.reformat(
            self.raw, width, height, "yuv420p", interpolation="BILINEAR", dst_color_range=ColorRange.MPEG, threads=1
        )
        rows = (np.asarray(memoryview(plane)).reshape(plane.height, -1)[:, : plane.width] for plane in small.planes)
        return [self.orientation.upright(plane).copy() for plane in rows]

    def subsampled_rgb(self, size: tuple[int, int]) -> np.ndarray:
        """The frame as RGB bytes of this size, with colour at half the resolution.

        Shrinking so is twice as fast as `rgb`.
        """
        width, height = self.orientation.turn_size(size)
        if width >= self.raw.width or self.raw.format.name not in ("yuv420p", "yuvj420p"):
            return self.rgb(size)
        small = self.scaler.reformat(self.raw, width, height, interpolation="AREA", threads=1)
        return replace(self, raw=small).rgb(size)


def patches_of(frames: Sequence[Frame], places: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """RGB patches of several frames of a video, cut at once. `places` is (frames, patches, 2, 3) affine maps."""
    to_stored = frames[0].orientation.to_stored_shares(frames[0].size)
    places = to_stored[:, :2] @ places
    places[..., 2] += to_stored[:, 2]
    return cut([frame.stored for frame in frames], places, size)
