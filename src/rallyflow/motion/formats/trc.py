"""Track-row-column marker files, as OpenSim, OpenCap and Pose2Sim write them."""

import re
from pathlib import Path

import numpy as np
from trc import TRCData, TRCFormatError

from rallyflow.errors import InputError, warn
from rallyflow.files import read_text
from rallyflow.motion.coordinates import UNITS
from rallyflow.motion.formats.recording import Recording, order_by_frame

VALUES_LINE = 2
"""Of the header, counted from 0 without the empty ones: the line with the rate and the counts."""
HEADER_VALUES = 8
NAMES_LINE = 3
"""The line with the markers' names."""
HEADER_LINES = 5
CLOCK_TOLERANCE = 0.02
"""The share by which the Time column may run faster or slower than DataRate, beyond a frame of rounding."""


def read_trc(path: Path) -> Recording:
    """The markers by name, with the rate and the unit of the header."""
    lines = [line for line in read_text(path).splitlines() if line.strip()]
    lines = [_split_safely(number, line) for number, line in enumerate(lines)]
    trc = TRCData()
    try:
        trc.parse("\n".join(lines), line_sep="\n")
        names = tuple(trc["Markers"])
        frames = np.array(trc["Frame#"])
        fps = trc["DataRate"]
        stated_frames = trc["NumFrames"]
        points = np.array([trc[frame][1] for frame in trc["Frame#"]], dtype=float)
    except (TRCFormatError, ValueError, KeyError, IndexError, TypeError) as error:
        raise InputError(f"{path}: cannot be read as a TRC file ({error!s:.200}). Export it again.") from error
    if points.shape[1:] != (len(names), 3):
        raise InputError(f"{path}: names {len(names)} markers, but NumMarkers is {trc['NumMarkers']}. Mend its header.")
    for frame, *cells in map(str.split, lines[HEADER_LINES:]):
        if len(cells) > 1 + 3 * len(names):  # The library would drop the row.
            raise InputError(f"{path}: frame {frame} has more values than its {len(names)} markers. Mend that row.")

    units = UNITS.get(trc.get("Units", "").lower())
    start = float(np.nan_to_num(trc["Time"][frames.argmin()], posinf=0, neginf=0))
    recording = Recording(path, order_by_frame(path, frames, points), names, fps, units, usual_up="y", start_s=start)
    if len(frames) < stated_frames - 1:  # Some writers count one too many.
        warn(f"{path.name} states {stated_frames} frames but holds {len(frames)}. It may have been cut short.")
    _check_clock(path, trc["Time"], len(recording.points), fps)
    return recording


def _split_safely(number: int, line: str) -> str:
    """A line for the library, which splits at any white space: an empty cell or a spaced name would shift the rest."""
    if number == 0 and line.startswith("PathFileType"):
        return f"{line} unnamed"  # The library wants the file's name, which some writers leave out.
    if "\t" not in line:
        return line
    if number == NAMES_LINE:
        return re.sub(r"(?<=\S) +(?=\S)", "_", line)
    if number == VALUES_LINE and len(line.split()) == HEADER_VALUES:  # Some writers pad these with empty cells.
        return line.replace(",", ".")
    if number < HEADER_LINES and number != VALUES_LINE:
        return line
    return "\t".join(cell.strip().replace(",", ".") or "nan" for cell in line.rstrip().split("\t"))


def _check_clock(path: Path, times: list[float], frames: int, fps: float) -> None:
    """Warn where the Time column and DataRate disagree."""
    by_rate = (frames - 1) / fps
    by_times = max(times) - min(times)
    if abs(by_times - by_rate) > CLOCK_TOLERANCE * by_rate + 1 / fps:
        warn(
            f"{path.name}: its Time column spans {by_times:.3g} s, but its frames last {by_rate:.3g} s at the DataRate "
            f"of {fps:g}, which is used. Mend DataRate if the times are right."
        )
