"""The one simulator of all of a study's motions, so that its tables never mix two."""

from contextlib import suppress
from pathlib import Path

from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.physics.simulator_choice import choose_simulator
from rallyflow.study.outputs import METRICS
from rallyflow.study.study import Study


def simulator_of(study: Study) -> str:
    """The name of a study's simulator: `mujoco` or `warp`. Under `auto`, its finished results count too.

    A study that has Warp's results stays with Warp, and only motions that are still to be searched can call for a GPU.
    """
    physics, device, rows = study.config.physics, study.config.device, study.sheets.motions
    is_open = physics.preset == "paper" and physics.simulator == "auto" and device != "cpu"
    finished = [name for name in map(_paper_simulator, rows) if name] if is_open else []
    return "warp" if "warp" in finished else choose_simulator(physics, device, len(rows) - len(finished))


def _paper_simulator(motion: str) -> str | None:
    """The simulator that made a motion's stored result, if it has one by the preset `paper`."""
    with suppress(InputError):
        metrics = read_json(Path(METRICS.format(motion=motion)))
        if isinstance(metrics, dict) and metrics.get("preset") == "paper":
            return metrics.get("simulator")
    return None
