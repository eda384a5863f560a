"""Bring the study's results up to date, in the background: first the scores, which are quick, and then the rest."""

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
"""The Snakemake target of each stage of a rerun."""
SCORE_FIELDS = ("system", "group_by", "group", "label", "tp", "fp", "fn", "f1", "clips_started_from")
SHOWN_LINES = 8
"""The number of lines that are shown from the end of a failed run's output."""


class Rerun:
    """Reruns the workflow in the background, on the study in the working directory."""

    def __init__(self) -> None:
        self.stage: str | None = None
        """The stage of the rerun that is at work; None while none is."""
        self.progress = ""
        self.failure: list[str] = []
        self.asked = self.scored = 0
        """How many runs were asked for, and which of them was the last to get its scores."""
        self._lock = Lock()
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> None:
        """Ask for a rerun. One that is at work may have read older annotations, so another then follows it."""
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
    """Whether a clip's matches are those of its annotations as they are now."""
    paths = (Path(outputs.MATCHES.format(clip=row.clip, system=name)) for name in systems_of(study, row))
    return all(
        Snapshot().is_made_from(path, "annotations", row.annotations) if row.annotations else not path.exists()
        for path in paths
    )


def read_scores(clip: str | None) -> list[dict[str, Any]]:
    """The rows of scores.csv for this clip, and for all clips together. There are none before a run."""
    path = outputs.SCORE_TABLES["scores"]
    rows = read_results(path) if Path(path).is_file() else []
    wanted = (row for row in rows if (row["group_by"], row["group"]) in (("all", "all"), ("clip", clip)))
    return [{name: row.get(name) for name in SCORE_FIELDS} for row in wanted]
