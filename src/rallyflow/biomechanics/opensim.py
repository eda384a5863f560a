"""A motion's joints and ground forces as OpenSim reads them: a TRC file and a .mot file, in metres with Y up."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.constants import g

from rallyflow.biomechanics.posture import Columns
from rallyflow.errors import warn
from rallyflow.motion.motion import Motion

TO_Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""The rotation from rallyflow's axes, with Z up, to OpenSim's, with Y up. Reading a Y-up file does the inverse."""


def write_trc(motion: Motion, path: Path) -> None:
    """Write a motion as an OpenSim TRC file, with each joint as a marker, unfiltered and at its original times."""
    count, fps = len(motion), f"{motion.fps:.10g}"
    facts = {"DataRate": fps, "CameraRate": fps, "NumFrames": count, "NumMarkers": len(motion.joints), "Units": "m"}
    facts |= {"OrigDataRate": fps, "OrigDataStartFrame": 1, "OrigNumFrames": count}
    header = [
        _line(["PathFileType", 4, "(X/Y/Z)", path.name]),
        _line(facts),
        _line(facts.values()),
        _line(["Frame#", "Time", *(cell for joint in motion.joints for cell in (joint, "", ""))]),
        _line(["", "", *(f"{axis}{number + 1}" for number in range(len(motion.joints)) for axis in "XYZ")]),
        "",
    ]
    frames = np.arange(count)
    rows = np.c_[frames + 1, motion.start_s + frames / motion.fps, (motion.positions @ TO_Y_UP.T).reshape(count, -1)]
    np.savetxt(path, rows, ["%d"] + ["%.6f"] * (rows.shape[1] - 1), "\t", header="\n".join(header), comments="")


def write_ground_forces(motion: Motion, forces: Columns, mass: float | None, path: Path) -> None:
    """Write an OpenSim .mot file of each foot's ground force in newtons, centre of pressure and free moment.

    An unknown load is NaN, as OpenSim would take a zero for flight. An unloaded foot's point is under its ankle.
    """
    if mass is None:
        mass = np.nan
        warn(f"{path.name} has NaN for its forces, as newtons need the subject's mass. Set mass in motions.tsv.")
    elif np.isnan(forces["total_fz"]).any():
        warn(f"{path.name} has NaN where forces.csv is empty. For OpenSim, set start and end to leave that out.")
    names, values = ["time"], [forces["time"][:, None]]
    for side in ("right", "left"):
        force, point = (np.column_stack([forces[f"{side}_{kind}{axis}"] for axis in "xyz"]) for kind in ("f", "cop_"))
        point = np.where(np.isnan(point), motion.joint(f"{side}_ankle") * (1, 1, 0), point)
        torque = np.outer(mass * forces[f"{side}_free_moment"], (0, 0, 1))
        stems = (f"ground_force_{side[0]}_v", f"ground_force_{side[0]}_p", f"ground_torque_{side[0]}_")
        names += [stem + axis for stem in stems for axis in "xyz"]
        values += [each @ TO_Y_UP.T for each in (mass * g * force, point, torque)]
    header = [path.name, "version=1", f"nRows={len(motion)}", f"nColumns={len(names)}", "inDegrees=no", "endheader"]
    np.savetxt(path, np.hstack(values), "%.6f", "\t", header="\n".join([*header, _line(names)]), comments="")


def _line(cells: Iterable[object]) -> str:
    return "\t".join(map(str, cells))
