"""Rerun the workflow from the editor, in the background: first the detectors' scores, and then the other results."""

import re
import subprocess
import sys
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from rallyflow.report.results import read_results
from rallyflow.sheets.rows import ClipRow
from rallyflow.study import outputs
from rallyflow.study.provenance import Snapshot
from rallyflow.study.study import Study
from rallyflow.study.systems import systems_of

STAGES = {"scores": "evaluation", "report": "all"}
"""The Snakemake target of each stage in which the editor updates a study's results."""
SCORE_FIELDS = ("system", "group_by", "group", "label", "tp", "fp", "fn", "f1", "clips_started_from")
SHOWN_LINES = 8
"""The number of lines that the editor shows from the end of a failed workflow run's output."""


class Rerun:
    """Reruns the workflow in the background, on the study in the working directory."""

    def __init__(self) -> None:
        self.stage: str | None = None
        """The stage of the editor's workflow run that is in progress, `scores` or `report`; None while idle."""
        self.progress = ""
        self.failure: list[str] = []
        self.asked = self.scored = 0
        """How many workflow runs the editor has asked for, and the number of the last that has scored the detectors."""
        self._lock = Lock()
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> None:
        """Ask for the workflow to be run again. If it is running, on older annotations, another run follows."""
        with self._lock:
            self.asked += 1
            if self.stage is None:
                self.stage = "scores"
                Thread(target=self._work, daemon=True).start()

    def stop(self) -> None:
        if self._process:
            self._process.terminate()

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("stage", "progress", "failure", "asked", "scored")}

    def _work(self) -> None:
        while self.stage:
            asked, self.failure = self.asked, []
            self._run("scores")
            self.scored = asked
            if asked == self.asked:
                self._run("report")
            with self._lock:
                self.stage = None if asked == self.asked else "scores"

    def _run(self, stage: str) -> None:
        self.stage, self.progress = stage, ""
        command = [sys.executable, "-P", "-m", "rallyflow.cli", "run", ".", STAGES[stage], "--keep-going"]
        said = []
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        ) as self._process:
            for line in self._process.stdout or ():
                said.append(line.strip())
                self.progress = said[-1] if re.match(r"\d+%", line) else self.progress
        if self._process.returncode:
            causes = [line for line in said if line.startswith(("Not done", "Error"))]
            self.failure = (causes or said)[-SHOWN_LINES:] or ["The run was stopped."]


def is_scored(study: Study, row: ClipRow) -> bool:
    """Whether the detectors' events on a clip were last scored against its annotations as they are now."""
    paths = (Path(outputs.MATCHES.format(clip=row.clip, system=name)) for name in systems_of(study, row))
    return all(
        Snapshot().is_made_from(path, "annotations", row.annotations) if row.annotations else not path.exists()
        for path in paths
    )


def read_scores(clip: str | None) -> list[dict[str, Any]]:
    """The detectors' rows of scores.csv for one clip and for all clips together; none before the workflow has run."""
    path = outputs.SCORE_TABLES["scores"]
    rows = read_results(path) if Path(path).is_file() else []
    wanted = (row for row in rows if (row["group_by"], row["group"]) in (("all", "all"), ("clip", clip)))
    return [{name: row.get(name) for name in SCORE_FIELDS} for row in wanted]
