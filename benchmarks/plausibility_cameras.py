"""Verdicts on Human3.6M's motion capture in each of its cameras' frames, and the error of the vertical that is found.

The 80 motions have the usual 17 joints. About 4 CPU-minutes; finished windows are kept in --cache.
"""

import argparse
import json
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from plausibility_verdicts import judge, show, simulate

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.vectors import degrees_between
from rallyflow.motion.reading import read_motion

USUAL_JOINTS = [0, 1, 2, 3, 6, 7, 8, 12, 13, 14, 15, 17, 18, 19, 25, 26, 27]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Path("results/benchmarks/plausibility"))
    parser.add_argument("--checks", action="store_true", help="judge by the input alone")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", RallyflowWarning)
    cameras = json.loads((arguments.data / "h36m" / "cameras.json").read_text())
    rows = []
    for path in sorted(arguments.data.glob("h36m/mocap/*.npy")):
        for name, camera in cameras[path.stem.partition("_")[0]].items():
            rotation = np.array(camera["R"])
            motion = read_motion((np.load(path)[:, USUAL_JOINTS] - np.ravel(camera["T"])) @ rotation.T, fps=50)
            verdict, reasons = judge(None if arguments.checks else partial(simulate, arguments.cache), motion)
            error = degrees_between(motion.from_file[2], rotation[:, 2])
            rows.append(
                {
                    "person": path.stem.partition("_")[0],
                    "verdict": verdict,
                    "error_deg": error,
                    "doubt_deg": motion.tilt_doubt_deg,
                }
            )
            if reasons:
                print(f"{path.stem}, camera {name}: {verdict}", *(reason.clause for reason in reasons), sep="; ")
    table = pd.DataFrame(rows)
    show("Verdicts (target: 92% plausible, and none implausible)", table.groupby("person").verdict.value_counts())
    show("The vertical, in degrees", table.groupby("person")[["error_deg", "doubt_deg"]].quantile([0.5, 0.9, 1]))
    print(f"Within its doubt: {(table.error_deg < table.doubt_deg).sum()} of {len(table)}")


if __name__ == "__main__":
    main()
