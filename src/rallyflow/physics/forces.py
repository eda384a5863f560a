"""The ground's forces and the joints' torques of a simulation, as the columns of forces.csv."""

from pathlib import Path

import numpy as np
from scipy.constants import g

from rallyflow.geometry.vectors import length, unit
from rallyflow.physics.body import DOF_NAMES, TOES
from rallyflow.physics.reference import Reference
from rallyflow.physics.simulation import BEARERS, SAMPLE_HZ, Simulation
from rallyflow.tables import write_table

DECIMALS = 4


def force_columns(reference: Reference, simulation: Simulation, mass: float | None = None) -> dict[str, np.ndarray]:
    """(samples,) values by column: forces in body weights and the source's axes, and torques in N m per kilogram.

    With the subject's `mass` in kilograms, each is also given in newtons or newton metres.
    """
    time = reference.start_s + np.arange(len(simulation.ground_forces)) / SAMPLE_HZ
    turned = simulation.ground_forces @ unit(reference.to_source[:, :3]).T
    by_bearer = {"total": turned.sum(axis=1)} | dict(zip(BEARERS, turned.swapaxes(0, 1), strict=True))
    forces = {f"{name}_f{axis}": force[:, at] for name, force in by_bearer.items() for at, axis in enumerate("xyz")}
    motors = reference.body.motors
    torques = {f"{name}_torque": simulation.torques[:, at] for at, name in enumerate(DOF_NAMES)}
    torques |= {f"{toe.name}_y_torque": simulation.torques[:, motors.index(toe)] for toe in TOES if toe in motors}
    error = 1000 * np.interp(time, reference.times, length(simulation.com - reference.com))
    columns = {"time": time, **forces, **torques, "com_error_mm": error}
    if mass:
        columns |= {f"{name}_n": mass * g * force for name, force in forces.items()}
        columns |= {f"{name}_nm": mass * torque for name, torque in torques.items()}
    return columns


def write_forces(reference: Reference, simulation: Simulation, mass: float | None, path: Path) -> None:
    columns = force_columns(reference, simulation, mass)
    # Adding zero turns -0.0 into 0.0.
    rows = np.column_stack(list(columns.values())).round(DECIMALS) + 0.0
    write_table(path, list(columns), (dict(zip(columns, row, strict=True)) for row in rows.tolist()))
