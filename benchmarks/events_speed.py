"""CPU time and peak memory of both decoders, each run in a fresh process on a real track that is repeated."""

import argparse
import multiprocessing
import os
import resource
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from rallyflow.ball.files import read_track
from rallyflow.events.systems.rallyarb import RallyArb
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.players.files import read_poses
from rallyflow.players.poses import PlayerPoses

SYSTEMS = {system.name: system for system in (RallyArb, RallyArbPlus)}
MINUTES = (6, 60)


def measure(system: str, fixture: Path, minutes: int) -> tuple[float, float, float]:
    """CPU seconds to import the decoder and load its network, those to decode, and the process's peak megabytes."""
    track, poses = read_track(fixture), read_poses(fixture)
    frames = np.arange(round(minutes * 60 * track.fps))
    rows = frames % len(track)
    track = replace(track, time=frames / track.fps, xy=track.xy[rows], detected=track.detected[rows])
    poses = PlayerPoses(poses.keypoints[rows], poses.boxes[rows])
    started = time.process_time()
    decode = import_module(f"rallyflow.events.systems.{system}.decoder").decode
    if system == RallyArbPlus.name:
        import_module("rallyflow.events.systems.rallyarb_plus.network").load_network()
    imported = time.process_time()
    decode(track, poses, SYSTEMS[system]())
    return imported - started, time.process_time() - imported, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    fixture = parser.parse_args().data / "tracks" / "tennis_demo3_event.json"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    cases = [(system, minutes) for system in SYSTEMS for minutes in MINUTES]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        costs = {(system, minutes): pool.apply(measure, (system, fixture, minutes)) for system, minutes in cases}
    print("| decoder | minutes at 50 fps | import, CPU-s | decode, CPU-s | x shortest | x `rallyarb` | peak MB |")
    print("|---|---|---|---|---|---|---|")
    for (system, minutes), (importing, decoding, peak) in costs.items():
        growth, ratio = decoding / costs[system, MINUTES[0]][1], decoding / costs["rallyarb", minutes][1]
        print(f"| {system} | {minutes} | {importing:.2f} | {decoding:.1f} | {growth:.1f} | {ratio:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
