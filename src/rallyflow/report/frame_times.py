"""A clip's frame times, for a web page that must seek to an exact frame."""

import base64
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.events.clock import Clock


def read_clock(timeline: Path) -> Clock:
    """Read the frame times of a clip's span from its stored timeline, without the far larger camera motion."""
    with np.load(timeline) as arrays:
        first, stop = arrays["span_rows"].tolist()
        return Clock(float(arrays["fps"]), arrays["time"][first:stop], int(arrays["first_frame"]) + first)


def pack_clock(timeline: Path) -> dict[str, Any]:
    """Pack a clip's frame times for clock.js: the start of each frame in its span, and the last one's end.

    The steps are whole microseconds, so a steady rate packs to nothing.
    """
    with np.load(timeline) as arrays:
        (first, stop), time, fps = arrays["span_rows"].tolist(), arrays["time"], float(arrays["fps"])
        first_frame = int(arrays["first_frame"]) + first
    edges = np.append(time, time[-1] + 1 / fps)[first : stop + 1]
    microseconds = np.rint(1e6 * (edges - edges[0]))
    steps = base64.b64encode(zlib.compress(np.diff(microseconds, prepend=0).astype("<f8").tobytes())).decode()
    return {"steps": steps, "start": float(edges[0]), "first": first_frame, "fps": fps}
