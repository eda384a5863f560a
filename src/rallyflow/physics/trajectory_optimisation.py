"""Find the motor targets with which the humanoid best follows a reference, for one motion or for many in step."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from rallyflow.device import Device
from rallyflow.physics.ilqr import descend
from rallyflow.physics.motion_search import MotionSearch
from rallyflow.physics.presets import expected_cpu_seconds
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.physics.simulator_choice import motions_in_step
from rallyflow.physics.simulators import simulator_factory
from rallyflow.progress import progress

ANNOUNCED_CPU_S = 300
"""The expected CPU seconds above which a search prints its cost before it starts. `paper` on the CPU always does."""


def optimise(
    reference: Reference,
    settings: PhysicsSettings,
    seed: int = 0,
    threads: int = 1,
    checkpoints: Path | None = None,
    device: Device = "auto",
) -> Simulation:
    """The best simulation of a reference that the search finds. Finished windows are kept in `checkpoints`.

    Only `paper` draws on the seed and the threads. On the CPU, neither the threads nor resuming changes a result.
    """
    [simulation] = optimise_together([reference], settings, seed, threads, [checkpoints], device)
    return simulation


def optimise_together(
    references: Sequence[Reference],
    settings: PhysicsSettings,
    seed: int,
    threads: int,
    checkpoints: Sequence[Path | None],
    device: Device,
) -> list[Simulation]:
    """The simulation of each reference, as `optimise` gives it. Under `paper` their windows are searched together."""
    _announce_cost(sum(map(len, references)), settings, threads)
    # Threaded BLAS would round differently for each count of threads, and spin on the cores that MuJoCo needs.
    with threadpool_limits(1, user_api="blas"):
        searches = [MotionSearch(each, settings, seed, at) for each, at in zip(references, checkpoints, strict=True)]
        rounds = _rounds(searches, motions_in_step(settings))
        for together in progress(rounds, "Simulating", len(rounds), unit="window"):
            if unfinished := [search for search in together if search.windows_left]:
                _search_windows(unfinished, settings, threads, device)
    return [search.simulation() for search in searches]


def _rounds(searches: Sequence[MotionSearch], most: int) -> list[list[MotionSearch]]:
    """For each round, the motions whose next windows are searched together: at most `most`, with the same joints.

    Those with the most windows left come first, so that the last rounds are as full as they can be.
    """
    rounds, left = [], {search: search.windows_left for search in searches}
    while waiting := sorted(filter(left.__getitem__, left), key=lambda search: -left[search]):
        rounds.append([search for search in waiting if search.motors == waiting[0].motors][:most])
        left |= {search: left[search] - 1 for search in rounds[-1]}
    return rounds


def _search_windows(searches: Sequence[MotionSearch], settings: PhysicsSettings, threads: int, device: Device) -> None:
    """Search the next window of each motion, and keep its solution."""
    if settings.preset == "paper":
        from rallyflow.physics.evolution import evolve  # cma takes a second to import.

        windows, seeds = [search.window for search in searches], [search.window_seed for search in searches]
        found = evolve(windows, seeds, simulator_factory(settings, threads, device), threads)
    else:
        found = [descend(search.window, is_patient=not search.has_strayed) for search in searches]
    for search, solution in zip(searches, found, strict=True):
        search.keep(solution)


def _announce_cost(frames: int, settings: PhysicsSettings, threads: int) -> None:
    seconds = expected_cpu_seconds(frames, settings)
    if settings.simulator != "warp" and (settings.preset == "paper" or seconds > ANNOUNCED_CPU_S):
        minutes = math.ceil(seconds / 60)
        print(
            f"The {settings.preset} search of {frames} frames takes up to {minutes:,} min of CPU time: about "
            f"{math.ceil(minutes / threads):,} min with threads = {threads}.",
            file=sys.stderr,
            flush=True,
        )
