"""Track-row-column marker files, as OpenSim, OpenCap and Pose2Sim write them."""

import re
from pathlib import Path

import numpy as np
from trc import TRCData, TRCFormatError

from rallyflow.errors import InputError, warn
from rallyflow.files import read_text
from rallyflow.motion.formats.timing import on_frames
from rallyflow.motion.recording import Recording
from rallyflow.motion.world import UNITS

HEADER_LINES = 5
NAMES_LINE = 3


def read_trc(path: Path) -> Recording:
    trc = TRCData()
    lines = [line for line in read_text(path).splitlines() if line.strip()]
    try:
        trc.parse("\n".join(_keep_cells(number, line) for number, line in enumerate(lines)), line_sep="\n")
        names, frames, fps = tuple(trc["Markers"]), np.array(trc["Frame#"]), trc["DataRate"]
        stated = trc["NumFrames"]
        points = np.array([trc[frame][1] for frame in trc["Frame#"]], dtype=float)
    except (TRCFormatError, ValueError, KeyError, IndexError) as error:
        raise InputError(f"{path}: cannot be read as a TRC file ({error}). Export it again.") from error
    if points.shape[1:] != (len(names), 3):
        raise InputError(f"{path}: names {len(names)} markers, but NumMarkers is {trc['NumMarkers']}. Mend its header.")
    if len(frames) < stated - 1:  # Some writers count one too many.
        warn(f"{path.name} states {stated} frames but holds {len(frames)}. It may have been cut short.")
    return Recording(path, on_frames(path, frames, points), names, fps, UNITS.get(trc.get("Units", "").lower()))


def _keep_cells(number: int, line: str) -> str:
    """The library splits at any white space, so an empty cell or a name with a space would shift the markers."""
    if "\t" not in line:
        return line
    if number == NAMES_LINE:
        return re.sub(r"(?<=\S) +(?=\S)", "_", line)
    if number < HEADER_LINES:
        return line
    return "\t".join(cell.strip().replace(",", ".") or "nan" for cell in line.rstrip().split("\t"))
