"""Find the motor targets with which the humanoid best follows a reference, window by window."""

import math
import sys
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from rallyflow.physics.checkpoints import Checkpoints
from rallyflow.physics.contacts import find_contacts
from rallyflow.physics.presets import expected_cpu_seconds, preset_of, windows
from rallyflow.physics.reference import Reference
from rallyflow.physics.search import search
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation, record
from rallyflow.physics.simulator import Simulator
from rallyflow.physics.window import Stretch, Window

ANNOUNCED_CPU_S = 300
"""A search that may take longer than this says so before it starts, as `paper` always does."""


def optimise(
    reference: Reference, settings: PhysicsSettings, seed: int = 0, threads: int = 1, checkpoints: Path | None = None
) -> Simulation:
    """The result depends on the seed, but not on the threads, nor on whether it was resumed from `checkpoints`."""
    _announce(len(reference), settings, threads)
    preset = preset_of(settings)
    store = Checkpoints(checkpoints, reference, preset, seed) if checkpoints else None
    # Threaded BLAS would round differently for each count of threads, and spin on the cores that MuJoCo needs.
    with threadpool_limits(1, user_api="blas"):
        simulator = Simulator(reference, preset, threads)
        stretches = _follow(simulator, seed, store)
    states = np.vstack([simulator.first_state(), *(stretch.states for stretch in stretches)])
    controls = np.vstack([stretch.controls for stretch in stretches])
    return record(reference, simulator.model, states, controls, seed, sum(stretch.steps for stretch in stretches))


def _follow(simulator: Simulator, seed: int, store: Checkpoints | None) -> list[Stretch]:
    """Each window starts from the state in which the last one left the body, never from the reference."""
    preset = simulator.preset
    state, ahead, given_up = simulator.first_state(), np.zeros((1, len(preset.searched))), False
    stretches = []
    for index, (start, keep, stop) in enumerate(windows(len(simulator.contacts), preset)):
        stretch = store.load(index) if store else None
        if stretch is None:
            window = Window(simulator, start, stop, state, ahead)
            best = np.zeros(window.unknowns) if given_up else search(window, np.random.default_rng([seed, index]))
            stretch = window.keep(best, keep - start)
            if store:
                store.save(index, stretch)
        stretches.append(stretch)
        state, ahead = stretch.states[-1], stretch.ahead
        # A body that lies on the floor has lost PSD for good, and searching for its way up would take longest of all.
        [contacts] = find_contacts(simulator.model, stretch.states[-1:], stretch.controls[-1:])
        given_up = given_up or (preset.guided and bool(contacts.fallen))
    return stretches


def _announce(frames: int, settings: PhysicsSettings, threads: int) -> None:
    seconds = expected_cpu_seconds(frames, settings)
    if settings.preset == "paper" or seconds > ANNOUNCED_CPU_S:
        minutes = math.ceil(seconds / 60)
        print(
            f"The {settings.preset} search of {frames} frames takes up to {minutes:,} min of CPU time: about "
            f"{math.ceil(minutes / threads):,} min with threads = {threads}.",
            file=sys.stderr,
            flush=True,
        )
