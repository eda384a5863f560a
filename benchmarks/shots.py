"""Every figure on the court, the flights and the strokes. About 20 CPU-minutes."""

import argparse
import warnings
from pathlib import Path

import cv2
import shots_courts
import shots_footage
import shots_simulated
import shots_solver

from rallyflow.errors import RallyflowWarning

PARTS = {
    "courts": shots_courts.main,
    "videos": shots_footage.videos,
    "sag": shots_footage.sag,
    "simulated": lambda *_: shots_simulated.main(),
    "solver": lambda data, _: shots_solver.main(data),
    "serves": shots_footage.serves,
    "strokes": shots_footage.strokes,
    "cost": shots_footage.cost,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--pictures", type=Path, help="a folder for the frames with the court that was found")
    options = parser.parse_args()
    if options.pictures:
        options.pictures.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore", RallyflowWarning)
    for part in options.only:
        print(f"\n{part}", flush=True)
        PARTS[part](options.data, options.pictures)
