"""Track-row-column marker files, as Cortex, OpenSim, OpenCap and Pose2Sim write them."""

from pathlib import Path

import numpy as np

from rallyflow.errors import InputError, warn
from rallyflow.files import read_text
from rallyflow.motion.coordinates import UNITS
from rallyflow.motion.formats import grids
from rallyflow.motion.formats.recording import Recording, order_by_frame

HEADER_LINES = 5
"""The number of non-empty lines in a TRC header: title, keys, values, marker names and axes."""
CLOCK_COLUMNS = 2
"""The number of columns before the markers in a TRC file: the frame's number and its time."""
CLOCK_TOLERANCE = 0.02
"""The share by which a TRC file's Time column may disagree with its DataRate before a warning, beyond one frame."""


def read_trc(path: Path) -> Recording:
    """Read a TRC file's named markers, with its header's rate and unit. Cortex's unnamed ones are left out."""
    lines = enumerate(read_text(path).splitlines(), 1)
    records = [(number, _cells(line)) for number, line in lines if line.strip()]
    if len(records) < HEADER_LINES or "DataRate" not in records[1][1]:
        raise InputError(f"{path}: cannot be read as a TRC file, as its second line has no DataRate. Export it again.")
    _, (_, keys), (line, values), (_, names), _, *rows = records
    header = dict(zip(filter(None, keys), filter(None, values), strict=False))
    fps = grids.read_number(path, (line, [header.get("DataRate", "")]), 0, "DataRate")
    stated_frames = grids.read_numbers(path, [(line, [header.get("NumFrames", "")])], [0]).item()
    starts = _marker_columns(names)
    points, frames = grids.read_points(path, rows, list(starts)), grids.read_frame_numbers(path, rows)
    for _, cells in rows:
        if len(cells) > max(starts) + 3 and (len(cells) - CLOCK_COLUMNS) % 3:
            raise InputError(f"{path}: frame {cells[0]} has more values than its {len(starts)} markers. Mend that row.")

    times = grids.read_numbers(path, rows, [1])[:, 0]
    start = float(np.nan_to_num(times[frames.argmin()], posinf=0, neginf=0))
    points, units = order_by_frame(path, frames, points), UNITS.get(header.get("Units", "").lower())
    recording = Recording(path, points, tuple(starts.values()), fps, units, usual_up="y", start_s=start)
    if len(frames) < stated_frames - 1:  # Some writers count one too many.
        warn(f"{path.name} states {stated_frames:g} frames but holds {len(frames)}. It may have been cut short.")
    _check_clock(path, times.tolist(), len(points), fps)
    return recording


def _cells(line: str) -> list[str]:
    """The cells of a TRC file's line, up to the last that is filled, split at tabs or else at spaces."""
    return [cell.strip() for cell in line.rstrip().split("\t" if "\t" in line else None)]


def _marker_columns(cells: list[str]) -> dict[int, str]:
    """The marker names in a TRC header line, by the column of each one's X, even if no empty cells lie between them."""
    named = {column: name for column, name in enumerate(cells) if name and column >= CLOCK_COLUMNS}
    if all((column - CLOCK_COLUMNS) % 3 == 0 for column in named):
        return named
    return {CLOCK_COLUMNS + 3 * index: name for index, name in enumerate(named.values())}


def _check_clock(path: Path, times: list[float], frames: int, fps: float) -> None:
    """Warn if a TRC file's Time column and its DataRate give different durations."""
    by_rate = (frames - 1) / fps
    by_times = max(times) - min(times)
    if abs(by_times - by_rate) > CLOCK_TOLERANCE * by_rate + 1 / fps:
        warn(
            f"{path.name}: its Time column spans {by_times:.3g} s, but its frames last {by_rate:.3g} s at the DataRate "
            f"of {fps:g}, which is used. Mend DataRate if the times are right."
        )
