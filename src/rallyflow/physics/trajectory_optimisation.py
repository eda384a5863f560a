"""Find the motor targets with which the humanoid best follows a reference, window by window."""

import hashlib
import math
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from rallyflow import geometry
from rallyflow.errors import InputError
from rallyflow.files import read_arrays
from rallyflow.physics.body import DOF_NAMES
from rallyflow.physics.evolution import evolve
from rallyflow.physics.ilqr import descend
from rallyflow.physics.presets import Preset, expected_cpu_seconds, for_feet, for_pace, preset_of, windows
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation, find_loads, replay
from rallyflow.physics.simulator import Simulator
from rallyflow.physics.window_problem import Window, WindowResult
from rallyflow.progress import progress

ANNOUNCED_CPU_S = 300
"""A search that may take more CPU seconds than this says so before it starts, as `paper` always does."""
HOPELESS_M = 0.12
"""Metres of error in the centre of mass after which the motion has failed, and no later window is worth patience."""


def optimise(
    reference: Reference, settings: PhysicsSettings, seed: int = 0, threads: int = 1, checkpoints: Path | None = None
) -> Simulation:
    """The best simulation that the search finds. Finished windows are kept in the folder `checkpoints`.

    Only `paper` draws on the seed and the threads. No result depends on the threads, nor on whether it was resumed.
    """
    _announce_cost(len(reference), settings, threads)
    preset = for_feet(for_pace(preset_of(settings), reference.pace_m_s), "left_toe" in reference.source_joints)
    store = Checkpoints(checkpoints, reference, preset, seed) if checkpoints else None
    # Threaded BLAS would round differently for each count of threads, and spin on the cores that MuJoCo needs.
    with threadpool_limits(1, user_api="blas"):
        simulator = Simulator(reference, preset, threads)
        results = _search_windows(simulator, seed, store)
    states = np.vstack([simulator.first_state(), *(result.states for result in results)])
    controls = np.vstack([result.controls for result in results])
    frames = [len(result.controls) // simulator.steps_per_frame for result in results]
    attempts = np.append(np.repeat([result.attempts for result in results], frames), results[-1].attempts)
    return replay(reference, simulator.model, states, controls, attempts, seed, sum(result.steps for result in results))


class Checkpoints:
    """Finished windows on disk, so that a search that was killed goes on where it stopped.

    Their names hold a hash of all that decides a result, so those of another search are never taken.
    """

    def __init__(self, folder: Path, reference: Reference, preset: Preset, seed: int) -> None:
        digest = hashlib.sha256(repr((preset, seed, reference.fps, version("mujoco-core"), version("cma"))).encode())
        motion = (reference.qpos, reference.grounded, reference.extremities, reference.contacts, reference.supports)
        for values in (*motion, *vars(reference.body).values()):
            digest.update(np.asarray(values).tobytes())
        for package in (Path(__file__).parent, Path(geometry.__file__).parent):
            for module in sorted(package.glob("*.py")):
                digest.update(module.read_bytes())
        self._folder = folder
        self._name = digest.hexdigest()[:16]

    def load(self, window: int) -> WindowResult | None:
        """A window's result; None where it was not finished, or its file was damaged since."""
        try:
            arrays = read_arrays(self._path(window))
        except InputError:
            return None
        counts = int(arrays["steps"]), int(arrays["attempts"])
        return WindowResult(arrays["controls"], arrays["states"], arrays["warm_start"], *counts)

    def save(self, window: int, result: WindowResult) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._path(window).with_suffix(".partial.npz")
        np.savez(partial, **vars(result))
        partial.replace(self._path(window))

    def _path(self, window: int) -> Path:
        return self._folder / f"{self._name}.{window}.npz"


def _search_windows(simulator: Simulator, seed: int, store: Checkpoints | None) -> list[WindowResult]:
    """Each window's result. It starts from the state in which the last left the body, never from the reference."""
    preset = simulator.preset
    spans = windows(len(simulator.goal.qpos), preset)
    state = simulator.first_state()
    warm_start = np.zeros((1, len(DOF_NAMES)))
    has_fallen = has_strayed = False
    results: list[WindowResult] = []
    for index, span in enumerate(progress(spans, "Simulating", len(spans), unit="window")):
        result = store.load(index) if store else None
        if result is None:
            window = Window(simulator, span.start, span.stop, state, warm_start)
            if has_fallen:
                offsets = window.first_guess
            elif preset.accelerated:
                offsets = descend(window, is_patient=not has_strayed)
            else:
                offsets = evolve(window, np.random.default_rng([seed, index]))
            result = window.keep(offsets, span.keep - span.start, attempts=int(not has_fallen))
            if store:
                store.save(index, result)
        results.append(result)
        state = result.states[-1]
        warm_start = result.warm_start if preset.accelerated else warm_start
        # A body that lies on the floor has lost PSD for good, and searching for its way up would take longest of all.
        [loads] = find_loads(simulator.model, result.states[-1:], result.controls[-1:])
        has_fallen = has_fallen or (preset.accelerated and bool(loads.fallen(simulator.supports[span.keep])))
        has_strayed = has_strayed or simulator.com_error_m(state, span.keep) > HOPELESS_M
    return results


def _announce_cost(frames: int, settings: PhysicsSettings, threads: int) -> None:
    seconds = expected_cpu_seconds(frames, settings)
    if settings.preset == "paper" or seconds > ANNOUNCED_CPU_S:
        minutes = math.ceil(seconds / 60)
        print(
            f"The {settings.preset} search of {frames} frames takes up to {minutes:,} min of CPU time: about "
            f"{math.ceil(minutes / threads):,} min with threads = {threads}.",
            file=sys.stderr,
            flush=True,
        )
