"""The detector and the stage of docs/architecture.md, added to a copy of the code as the page says."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
ADDITION = re.compile(r"```python\n# ([\w/.]+).*\n((?:.*\n)*?)```")


def test_the_added_detector_and_stage_run_in_a_plain_call(study, sample, tmp_path):
    code = tmp_path / "code"
    for folder in ("src", "workflow", "scripts", "envs"):
        shutil.copytree(CHECKOUT / folder, code / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name, text in ADDITION.findall((CHECKOUT / "docs" / "architecture.md").read_text()):
        with (code / name).open("a") as file:
            file.write(text)
    study.snakefile = code / "workflow" / "Snakefile"
    study.sheet("clips", {"clip": "a", "track": sample.track, "annotations": sample.annotations})
    study.config(events={"systems": ["lowest"]}, lowest={"prominence": 0.005})
    study.run(env=os.environ | {"PYTHONPATH": str(code / "src")})

    found = json.loads((study.path / "results/clips/a/events/lowest.json").read_text())["events"]
    assert {event["label"] for event in found} == {"B"}
    assert {row["system"] for row in study.table("evaluation/scores.csv")} == {"lowest"}
    assert 0.5 < float(study.table("clips/a/coverage.csv")[0]["coverage"]) <= 1


def test_the_api_does_not_import_snakemake():
    check = "import sys, rallyflow.api; sys.exit('snakemake' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
