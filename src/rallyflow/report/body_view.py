"""Pack a body's motion for the report's 3D view, which body_view.js draws."""

import base64
import json
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from rallyflow.motion.anatomy import mass_centre
from rallyflow.motion.ground import Ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import FPS
from rallyflow.skeletons.joints import bones

MOST_FPS = 60
"""The highest frame rate of the 3D view. A faster source is thinned, as no screen would show its frames."""


def write_view(
    path: Path, source: Motion, ground: Ground, simulated: Motion | None = None, forces: np.ndarray | None = None
) -> None:
    """Write a motion and its ground as a JavaScript data file for the report's 3D view.

    `simulated` is the simulated body that tracked it, and `forces` is (frames, 2, 3) body weights on that body's feet.
    """
    step = math.ceil(source.fps / MOST_FPS)
    origin = source.joint("pelvis")[0]
    content = {
        "start": source.start_s,
        "body": _body(source, origin, step),
        "centre": _packed(mass_centre(source)[::step] - origin, source.fps / step),
        "floor": _packed(ground.floor - origin[2], FPS),
        "planted": _packed(ground.contacts, FPS),
        "belt": ground.belt.round(3).tolist(),
    }
    if simulated is not None and forces is not None:
        content |= {"simulated": _body(simulated, origin, 1), "forces": _packed(forces, simulated.fps)}
    path.write_text(f"document.currentScript.data = {json.dumps(content, separators=(',', ':'))};\n", encoding="ascii")


def _body(motion: Motion, origin: np.ndarray, step: int) -> dict[str, Any]:
    paths = _packed(motion.positions[::step] - origin, motion.fps / step)
    return paths | {"joints": motion.joints, "bones": bones(motion.joints)}


def _packed(values: np.ndarray, fps: float) -> dict[str, Any]:
    """Pack a time series for a page: each frame's change in thousandths, as 32-bit integers, deflated and in base64."""
    steps = np.diff(np.round(1000.0 * values.reshape(len(values), -1)), axis=0, prepend=0).astype("<i4")
    return {"fps": fps, "frames": len(steps), "steps": base64.b64encode(zlib.compress(steps.tobytes(), 1)).decode()}
