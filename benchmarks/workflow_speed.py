"""How planning grows with a study, and what an edited annotation costs beside the study's first run."""

import argparse
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from rallyflow.events.writing import write_events
from rallyflow.study.packaged import SNAKEFILE
from rallyflow.synthetic.film import film_demo
from rallyflow.synthetic.motion import SHEET_VALUES, write_demo_motion
from rallyflow.tables import write_table

ROWS = (50, 500)
EDITED_STUDY_CLIPS = 8


@dataclass(frozen=True)
class Call:
    seconds: float
    cpu_seconds: float
    rules: list[str]

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} CPU-s), {len(self.rules)} jobs"


def snakemake(study: Path, *arguments: str) -> Call:
    command = [sys.executable, "-m", "snakemake", "-s", str(SNAKEFILE), "-d", str(study), "--cores", "2", *arguments]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Call(seconds, cpu_seconds, re.findall(r"^(?:local)?rule (\w+):", done.stdout, re.MULTILINE))


def make_study(study: Path, sources: Path, clips: int, motions: int, end: float | None = None) -> Path:
    """Each row has files of its own, as planning hashes every one."""
    (study / "config").mkdir(parents=True)
    for index in range(max(clips, motions)):
        (study / f"{index}.mp4").hardlink_to(sources / "rally.mp4")
        (study / f"{index}.npy").hardlink_to(sources / "motion.npy")
        shutil.copyfile(sources / "rally.json", study / f"{index}.json")
    rows = ({"clip": i, "video": f"{i}.mp4", "annotations": f"{i}.json", "end": end} for i in range(clips))
    write_table(study / "config" / "clips.tsv", ("clip", "video", "annotations", "end"), rows)
    rows = ({"motion": i, "path": f"{i}.npy", **SHEET_VALUES} for i in range(motions))
    write_table(study / "config" / "motions.tsv", ("motion", "path", *SHEET_VALUES), rows)
    return study


def time_planning(folder: Path) -> None:
    small, large = (snakemake(make_study(folder / f"plan{rows}", folder, rows, rows), "--dry-run") for rows in ROWS)
    print(f"Dry run of {ROWS[0]} clips and {ROWS[0]} motions: {small}")
    print(f"Dry run of {ROWS[1]} clips and {ROWS[1]} motions: {large}")
    print(f"Ten times the rows take {large.cpu_seconds / small.cpu_seconds:.1f} times the CPU time")


def time_an_edit(folder: Path) -> None:
    study = make_study(folder / "edit", folder, EDITED_STUDY_CLIPS, motions=1, end=4)
    first = snakemake(study)
    annotations = study / "0.json"
    annotations.write_text(annotations.read_text().replace('"label": "B"', '"label": "H"', 1))
    second = snakemake(study)
    print(f"First run of {EDITED_STUDY_CLIPS} clips and a motion: {first}")
    print(f"After one annotation is edited: {second}, {second.seconds / first.seconds:.1%} of the first run")
    print(f"Those jobs: {', '.join(second.rules)}")


def main() -> None:
    parts = {"planning": time_planning, "edit": time_an_edit}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_events(film_demo(folder / "rally.mp4", seed=0), folder / "rally.json")
        write_demo_motion(folder / "motion.npy", plausible=True)
        for part in [only] if only else parts:
            parts[part](folder)


if __name__ == "__main__":
    main()
