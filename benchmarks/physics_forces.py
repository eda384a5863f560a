"""The simulation's vertical ground force against the force plates of `movements/forces`. About 1 CPU-minute."""

import argparse
import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from plausibility_data import CLOCK_STARTS_S
from scipy.constants import g
from scipy.signal import butter, sosfiltfilt

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.plates import read_plates
from rallyflow.motion.reading import read_motion
from rallyflow.physics.forces import force_columns
from rallyflow.physics.presets import cleaning_for
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import SAMPLE_HZ
from rallyflow.physics.trajectory_optimisation import optimise

CUTOFF_HZ = 6
SETTINGS = PhysicsSettings()


def plates(trial: Path, motion: Motion) -> tuple[np.ndarray, np.ndarray]:
    """Seconds, and the upward newtons of all plates together."""
    if stored := read_plates(trial, motion):
        return stored[0].time, sum(plate.force[:, 2] for plate in stored)
    header, *rows = trial.with_name(f"{trial.stem}_grf.mot").read_text().partition("endheader")[2].strip().splitlines()
    values = np.loadtxt(rows)
    return values[:, 0], values[:, [name.endswith("_vy") for name in header.split()]].sum(axis=1)


def at_cutoff(time: np.ndarray, measured_time: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """A force at `time`, cut to that span and then low-passed by a zero-lag Butterworth filter of fourth order."""
    fine = np.arange(time[0], time[-1], 0.001)
    smooth = sosfiltfilt(
        butter(2, CUTOFF_HZ, fs=1000, output="sos"), np.interp(fine, measured_time, measured), padlen=0
    )
    return np.interp(time, fine, smooth)


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--plot", type=Path, help="a PNG to draw the forces in")
    arguments = parser.parse_args()
    folder = arguments.data / "movements"
    with (folder / "SOURCES.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"].startswith("forces")]
    rows = [row for row in rows if not row["file"].endswith(".mot")]
    figure = Figure(figsize=(12, 2 * len(rows)), layout="constrained")
    print("trial", "belt m/s", "RMS of a constant weight", "RMS by seed", sep="\t")
    for row, panel in zip(rows, figure.subplots(len(rows)), strict=True):
        trial = folder / row["file"]
        start, end = (float(row[edge]) - CLOCK_STARTS_S.get(row["file"], 0) for edge in ("start", "end"))
        motion = read_motion(trial, start=start, end=end)
        reference = retarget(clean_motion(motion, cleaning_for(SETTINGS)), find_ground(motion), SETTINGS)
        time = np.arange(reference.times[0], reference.times[-1], 1 / SAMPLE_HZ)
        measured = at_cutoff(time, *plates(trial, motion)) / (float(row["mass_kg"]) * g)
        panel.plot(time, measured, "k")
        errors = []
        for seed in arguments.seeds:
            columns = force_columns(reference, optimise(reference, SETTINGS, seed))
            simulated = at_cutoff(time, columns["time"], columns["total_fz"])
            errors.append(f"{rms(simulated - measured):.3f}")
            panel.plot(time, simulated)
        panel.set_title(trial.stem)
        print(trial.stem, f"{np.linalg.norm(reference.belt):.2f}", f"{rms(measured - 1):.3f}", *errors, sep="\t")
    if arguments.plot:
        figure.savefig(arguments.plot)


if __name__ == "__main__":
    main()
