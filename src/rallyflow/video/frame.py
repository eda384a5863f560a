"""One decoded frame."""

from dataclasses import dataclass, field

import av
import numpy as np
from av.video.reformatter import VideoReformatter


@dataclass(frozen=True)
class Frame:
    """A decoded frame. Its pixels are converted only when they are asked for."""

    index: int
    """Position in the whole video, from 0, whatever span is read."""
    time: float
    """Seconds since the video's first frame."""
    raw: av.VideoFrame
    size: tuple[int, int]
    """The video's upright width and height, in square pixels."""
    converter: VideoReformatter = field(default_factory=VideoReformatter, repr=False)
    """Shared by a stream's frames, as setting one up costs more than using it."""

    def rgb(self, size: tuple[int, int] | None = None) -> np.ndarray:
        """Upright (height, width, 3) full-range bytes, scaled in the same pass to `size` (width, height) if given."""
        turns = quarter_turns(self.raw)
        width, height = (size or self.size)[:: -1 if turns % 2 else 1]
        method = "AREA" if width < self.raw.width else "BICUBIC"
        image = self.converter.reformat(self.raw, width, height, "rgb24", interpolation=method, threads=1)
        return np.ascontiguousarray(np.rot90(image.to_ndarray(), turns))


def quarter_turns(raw: av.VideoFrame) -> int:
    """How often the stored picture is turned anticlockwise to stand upright."""
    return round(raw.rotation / 90) % 4
