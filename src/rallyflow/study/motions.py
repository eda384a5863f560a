"""The inputs and params of the rules for motions."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from rallyflow.motion.settings import ARRAY_SUFFIXES
from rallyflow.physics.presets import cleaning_for, expected_cpu_seconds
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulator_choice import motions_in_step
from rallyflow.sheets.rows import MotionRow, sample_id
from rallyflow.study import outputs
from rallyflow.study.outputs import Output
from rallyflow.study.provenance import Task, short_hash
from rallyflow.study.resources import Scaled, rows_in
from rallyflow.study.study import Study, Wildcards, as_input

BATCH = 128
"""About the most motions in one job of a stage that takes hundredths of a second for each. A job starts in a second."""
SCREENED_BATCH = 1024
"""About the most motions in one job under the preset `checks`. With fewer, half the time would go on starting jobs."""
LONG_BATCH = 32
"""About the most motions in one job of a stage that takes seconds for each."""
LONG_JOBS = 16
"""The fewest jobs that a slow stage is shared out among, as far as there are motions. So many keep the cores busy."""
WARP_MB = 3000
"""Megabytes of the host's memory that a job on a GPU takes for Warp and CUDA, however few its motions."""
STRATEGY_MB = 50
"""Megabytes of the host's memory for each motion that is searched in step, mostly for its CMA-ES."""
GPU_CORES = 50
"""The fewest CPU cores whose speed a GPU is expected to match. A GPU job's requested run time is divided by this."""


class Motions:
    """The inputs and params of the rules for motions, as methods that take a job's wildcards."""

    def __init__(self, study: Study, simulator: str) -> None:
        self.study, self.rows, self.simulator = study, study.sheets.motions, simulator

    def batches(self, source: str | None = None, *, is_long: bool = False) -> dict[str, list[Wildcards]]:
        """A stage's batches of motions, by their keys: of all, or of those whose input is in the column `source`.

        A motion's batch follows from its id, so that a row that is added or moved disturbs no other batch. One that is
        taken from a clip is alone, as it waits for the video.
        Under the preset `checks`, the stages that follow the reading have none.
        """
        if not outputs.is_simulated(self.study):
            return self._batches(source, SCREENED_BATCH) if source else {}
        return self._batches(source, *((LONG_BATCH, LONG_JOBS) if is_long else (BATCH,)))

    @property
    def screened_batches(self) -> dict[str, list[Wildcards]]:
        """The batches of motions, by their keys, for a stage that runs only under the preset `checks`."""
        return {} if outputs.is_simulated(self.study) else self._batches(None, SCREENED_BATCH)

    @property
    def search_batches(self) -> dict[str, list[Wildcards]]:
        """The batches of motions for `simulate`. Each of Warp's fills a GPU; under `paper` on the CPU each is alone."""
        if self.simulator == "warp":
            return self._batches(None, motions_in_step(self.search_settings), waits_for_clips=True)
        if self.study.config.physics.preset == "paper":
            return self._batches(None, 1, fewest=len(self.rows))
        return self.batches(is_long=True)

    def _batches(
        self, source: str | None, size: int, fewest: int = 1, waits_for_clips: bool = False
    ) -> dict[str, list[Wildcards]]:
        rows = [row for _, row in sorted(self.rows.items()) if source in (None, row.source)]
        count = max(fewest, 1 << ((len(self.rows) - 1) // size).bit_length())
        are_alone = len(rows) <= fewest
        batches: dict[str, list[Wildcards]] = {}
        for row in rows:
            digest = short_hash(row.motion.encode())
            batch = digest[:8] if are_alone or (row.clip and not waits_for_clips) else str(int(digest, 16) % count)
            batches.setdefault(batch, []).append(Wildcards(motion=row.motion))
        return batches

    def of_clip(self, output: Output) -> Callable[[Wildcards], str]:
        """An input function that gives the file `output` of the clip that a motion is taken from."""
        return lambda wildcards: output.format(clip=self.rows[wildcards["motion"]].clip)

    def of_truth(self, output: Output) -> Callable[[Wildcards], list[str]]:
        """An input function that gives the file `output` of a motion's ground truth, if it has one."""
        return lambda wildcards: [output.format(motion=truth.motion) for truth in self._truth(wildcards)]

    def cameras(self, wildcards: Wildcards) -> list[str]:
        """The camera file for a motion's errors in pixels: its own or its ground truth's; none without a truth."""
        named = (self.rows[wildcards["motion"]].cameras or truth.cameras for truth in self._truth(wildcards))
        return as_input(next(named, None))

    def video(self, wildcards: Wildcards) -> list[str]:
        """The video of the clip that a motion is taken from, as a rule's input."""
        return as_input(self.study.sheets.clips[str(self.rows[wildcards["motion"]].clip)].video)

    def plates(self, wildcards: Wildcards) -> list[str]:
        """The file that may hold a motion's force plate data, as a rule's input."""
        return as_input(self.rows[wildcards["motion"]].plates)

    def smpl_model(self, wildcards: Wildcards) -> str | None:
        """The path of the user's SMPL body model, if a motion's file is of a kind that may hold SMPL parameters."""
        is_arrays = str(self.rows[wildcards["motion"]].path).lower().endswith(ARRAY_SUFFIXES)
        return self.study.config.smpl.model if is_arrays else None

    def smpl_files(self, wildcards: Wildcards) -> list[str]:
        return self.study.smpl_files if self.smpl_model(wildcards) else []

    def labels(self, wildcards: Wildcards) -> list[dict[str, str | None]]:
        """Each motion's id, method, action, sequence and reference: the first columns of scores.csv."""
        return [
            row.model_dump(include={"motion", "method", "action"})
            | {"sequence": _sequence(row), "reference": row.reference}
            for row in self.study.motions
        ]

    def compared(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """The input files for comparing methods, by role and motion: protocol scores, paired motions and cameras."""
        inputs = {
            f"protocol {row.motion}": outputs.PROTOCOL_SCORES.paths(self.study, row) for row in self.study.motions
        }
        for row in (row for row in self.study.motions if row.reference):
            inputs |= {f"motion {name}": [outputs.MOTION.format(motion=name)] for name in (row.motion, row.reference)}
            inputs[f"cameras {row.motion}"] = self.cameras(Wildcards(motion=row.motion))
        return {name: files for name, files in inputs.items() if files}

    @property
    def shared(self) -> dict[str, Output]:
        """A motion's output files that lie beside the shared report, by their roles."""
        made = outputs.outputs_of(self.study, "share")
        return {role: output for role, output in outputs.SHARED_OF_MOTION.items() if output in made}

    @property
    def cleaning(self) -> dict[str, Any]:
        """The settings for cleaning motions, which depend on the physics preset, as a rule's param."""
        return cleaning_for(self.study.config.physics, self.study.config.cleaning).model_dump(mode="json")

    @property
    def search_settings(self) -> PhysicsSettings:
        return self.study.config.physics.model_copy(update={"simulator": self.simulator})

    @property
    def search_gpus(self) -> int:
        return int(self.simulator == "warp" and self.study.config.device != "cpu")

    @property
    def search_threads(self) -> int:
        return 16 if self.study.config.physics.preset == "paper" else 1

    def search_resources(self, motions: int) -> dict[str, Scaled]:
        """The memory in megabytes and run time in minutes of a job that searches this number of motions."""
        if not self.search_gpus:
            return {"mem_mb": Scaled(1000, 20), "runtime": Scaled(10, 2, self._search_minutes)}
        memory, runtime = Scaled(WARP_MB + motions * STRATEGY_MB, 20), Scaled(30, 2 / GPU_CORES, self._search_minutes)
        return {"mem_mb": memory, "runtime": runtime}

    def _search_minutes(self, task: Task) -> float:
        """The minutes that a motion's search would take on one core, by which its job's run time is scaled."""
        return expected_cpu_seconds(rows_in(task.inputs["reference"][0], "contacts"), self.study.config.physics) / 60

    def _truth(self, wildcards: Wildcards) -> list[MotionRow]:
        reference = self.rows[wildcards["motion"]].reference
        return [self.rows[reference]] if reference else []


def _sequence(row: MotionRow) -> str | None:
    """The name that a motion shares with other methods' versions of it: that of its file, and its sample."""
    name = PurePath(row.path or row.views or "").stem or None
    return name if name is None or row.sample is None else sample_id(name, row.sample)
