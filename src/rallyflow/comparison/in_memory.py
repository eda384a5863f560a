"""Score motions and compare methods with no stored files, by the functions that the rules call, in their order."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from joblib import Parallel, delayed

from rallyflow.comparison.protocol import protocol_scores
from rallyflow.comparison.tables import Comparison, Pair, Scored, compare
from rallyflow.device import Device
from rallyflow.errors import InputError, RallyflowWarning, quoted, warn
from rallyflow.motion.accuracy import corrected_errors, pose_errors
from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.ground import Ground, find_ground
from rallyflow.motion.motion import Motion
from rallyflow.physics.assessment import assess
from rallyflow.physics.presets import cleaning_for
from rallyflow.physics.reference import Reference
from rallyflow.physics.retarget import retarget
from rallyflow.physics.screening import screen
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.physics.simulator_choice import choose_simulator
from rallyflow.physics.trajectory_optimisation import optimise, optimise_together
from rallyflow.progress import progress, unwatched

T = TypeVar("T")

CHECKS_FOR_A_PROCESS = 100
"""The number of motions that can be read and checked in the time that it takes to start a process."""
MOST_LINES = 20
"""The most faults that one error lists, and the most warnings that one step gives. The rest are counted."""


class Entry(NamedTuple):
    """One motion in a comparison of methods: its method, its sequence, and the function that reads it."""

    method: str
    sequence: str
    read: Callable[[], Motion]

    @property
    def name(self) -> str:
        return f"{self.method}/{self.sequence}"


def score(
    motion: Motion,
    truth: Motion | None,
    settings: PhysicsSettings,
    seed: int,
    threads: int,
    simulation: Simulation | None = None,
) -> dict[str, Any]:
    """A motion's verdict and scores, as in metrics.json. `simulation` is its own, if it has been searched already."""
    ground = find_ground(motion)
    errors = pose_errors(motion, truth) if truth else {}
    if settings.preset == "checks":
        return screen(motion, ground) | errors
    reference = reference_of(motion, settings, ground)
    simulation = simulation or optimise(reference, settings, seed, threads)
    clean_truth = clean_motion(truth, cleaning_for(settings)) if truth else None
    metrics = assess(motion, ground, reference, simulation, settings, clean_truth)
    return metrics | errors | (corrected_errors(simulation.motion, motion, truth) if truth else {})


def compare_entries(
    entries: Sequence[Entry], reference: str | None, settings: PhysicsSettings, seed: int, cores: int, device: Device
) -> Comparison:
    """The tables that compare these motions' methods. The method `reference` is the truth for equal sequences."""
    if repeated := [name for name, count in Counter(entry.name for entry in entries).items() if count > 1]:
        raise InputError(f"Two motions would be named {quoted(repeated)}. Rename a method or a sequence.")
    few = min(cores, len(entries) // CHECKS_FOR_A_PROCESS + 1)
    processes = few if settings.preset == "checks" else min(cores, len(entries))
    read = _run({entry.name: entry.read for entry in entries}, "Reading", processes if few > 1 else 1)
    truths = {entry.sequence: entry.name for entry in entries if entry.method == reference}
    paired = {
        each.name: truths[each.sequence] for each in entries if each.method != reference and each.sequence in truths
    }
    alone = [entry.name for entry in entries if entry.sequence not in truths]
    if reference is not None and alone:
        warn(f"The reference '{reference}' has no sequence of the same name for {quoted(alone)}.")
    pairs = {name: Pair(read[name], read[truth]) for name, truth in paired.items()}
    searched = _search_by_warp(read, settings, seed, cores, device)
    tasks = {
        name: partial(_scores, read[name], read.get(paired.get(name, "")), settings, seed, searched.get(name))
        for name in read
    }
    results = _run(tasks, "Checking" if settings.preset == "checks" else "Simulating", processes)
    motions = []
    for method, sequence, name in ((entry.method, entry.sequence, entry.name) for entry in entries):
        labels = {"motion": name, "method": method, "action": None, "sequence": sequence, "reference": paired.get(name)}
        motions.append(Scored(labels, *results[name], pairs.get(name)))
    return compare(motions, seed)


def reference_of(motion: Motion, settings: PhysicsSettings, ground: Ground | None = None) -> Reference:
    """The reference that the humanoid is to follow, for an uncleaned motion. Its `ground` is found unless given."""
    ground = ground or find_ground(motion)
    return retarget(clean_motion(motion, cleaning_for(settings)), ground, settings)


def _search_by_warp(
    motions: Mapping[str, Motion], settings: PhysicsSettings, seed: int, cores: int, device: Device
) -> dict[str, Simulation]:
    """The motions' simulations by their names, searched in step, if Warp is the simulator for them; else none."""
    if choose_simulator(settings, device, len(motions)) != "warp":
        return {}
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):  # `score` gives them, with the names.
        tasks = {name: partial(reference_of, motion, settings) for name, motion in motions.items()}
        references = list(_run(tasks, "Retargeting", processes=1).values())
    settings = settings.model_copy(update={"simulator": "warp"})
    simulations = optimise_together(references, settings, seed, cores, [None] * len(references), device)
    return dict(zip(motions, simulations, strict=True))


def _scores(
    motion: Motion, truth: Motion | None, settings: PhysicsSettings, seed: int, simulation: Simulation | None
) -> tuple[dict[str, Any], dict[str, float] | None]:
    metrics = score(motion, truth, settings, seed, threads=1, simulation=simulation)
    return metrics, protocol_scores(motion, settings, seed) if settings.preset == "fast" else None


def _run(tasks: Mapping[str, Callable[[], T]], title: str, processes: int) -> dict[str, T]:
    """Run tasks in parallel, and give their results by name. Each warning is given once, and all faults as one error.

    Unlike the standard library's, joblib's processes start in a notebook, and in a script with no main guard.
    """
    outcomes = Parallel(processes, return_as="generator", max_nbytes=None)(map(delayed(_attempt), tasks.values()))
    results, faults, warned = {}, [], dict[str, list[str]]()
    for name, (result, messages) in zip(tasks, progress(outcomes, title, len(tasks), unit="motion"), strict=True):
        if isinstance(result, InputError):
            faults.append(f"{name}: {result}")
        results[name] = result
        for message in dict.fromkeys(messages):
            warned.setdefault(message, []).append(name)
    if faults:
        raise InputError("\n".join(_first(faults)))
    for line in _first([f"{quoted(names)}: {message}" for message, names in warned.items()]):
        warn(line)
    return results


def _first(lines: list[str]) -> list[str]:
    return lines if len(lines) <= MOST_LINES else [*lines[:MOST_LINES], f"There are {len(lines) - MOST_LINES} more."]


def _attempt(task: Callable[[], T]) -> tuple[T | InputError, list[str]]:
    with warnings.catch_warnings(record=True) as caught, unwatched():
        warnings.simplefilter("always", RallyflowWarning)
        try:
            result = task()
        except InputError as error:
            return error, []
    return result, [str(each.message) for each in caught if each.category is RallyflowWarning]
