"""The one simulator of all of a study's motions, so that its tables never mix two."""

from contextlib import suppress
from pathlib import Path

from rallyflow.errors import InputError
from rallyflow.files import read_arrays, read_json
from rallyflow.physics.simulator_choice import choose_simulator
from rallyflow.study.outputs import METRICS, SIMULATION
from rallyflow.study.study import Study


def simulator_of(study: Study) -> str:
    """The name of a study's simulator: `mujoco` or `warp`. Under `auto`, its finished results count too.

    A study that has Warp's results stays with Warp, and only motions that are still to be searched can call for a GPU.
    """
    physics, device, motions = study.config.physics, study.config.device, study.sheets.motions
    if physics.preset != "paper" or physics.simulator != "auto" or device == "cpu":
        return choose_simulator(physics, device, len(motions))
    if any(map(_is_by_warp, motions)):
        return "warp"
    return choose_simulator(physics, device, sum(not _is_scored(motion, study.config.seed) for motion in motions))


def _is_by_warp(motion: str) -> bool:
    """Whether a motion has a stored simulation that Warp searched."""
    with suppress(InputError):
        return str(read_arrays(Path(SIMULATION.format(motion=motion))).get("simulator")) == "warp"
    return False


def _is_scored(motion: str, seed: int) -> bool:
    """Whether a motion has stored scores by the preset `paper` with this seed."""
    with suppress(InputError):
        metrics = read_json(Path(METRICS.format(motion=motion)))
        return isinstance(metrics, dict) and (metrics.get("preset"), metrics.get("seed")) == ("paper", seed)
    return False
