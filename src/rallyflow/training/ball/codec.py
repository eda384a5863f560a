"""Give painted patches the faults of real video."""

import av
import numpy as np

from rallyflow.ball.patches import PATCH

SHEET = 16
"""Patches along the side of the picture that is encoded."""
QUANTISER = (14, 33)
"""The range of x264's."""
IN_TIME = (1, 0, 2)
"""A patch's views in the order in which they were filmed."""


def compress(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """SHEET squared patches after H.264, as three frames of one picture, off the codec's grid of blocks."""
    side, shift = SHEET * PATCH, rng.integers(8, size=2)
    sheets = patches.reshape(SHEET, SHEET, 3, PATCH, PATCH, 3).transpose(2, 0, 3, 1, 4, 5).reshape(3, side, side, 3)
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt = side, side, "yuv420p"
    encoder.options = {"qp": str(rng.integers(*QUANTISER)), "preset": "veryfast", "threads": "1", "bf": "0"}
    decoder.thread_count, packets = 1, []
    for index, view in enumerate(IN_TIME):
        frame = av.VideoFrame.from_ndarray(np.roll(sheets[view], shift, axis=(0, 1)), format="rgb24")
        frame.pts = index
        packets += encoder.encode(frame)
    frames = [frame for packet in [*packets, *encoder.encode(), None] for frame in decoder.decode(packet)]
    sheets = np.roll([frames[index].to_ndarray(format="rgb24") for index in IN_TIME], -shift, axis=(1, 2))
    return sheets.reshape(3, SHEET, PATCH, SHEET, PATCH, 3).transpose(1, 3, 0, 2, 4, 5).reshape(patches.shape)
