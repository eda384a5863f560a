"""Whether the workflow gives a fresh run's results after any history, and with many jobs at once."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from benchmarks.cells import share
from benchmarks.registry import Folders, Rows, table
from benchmarks.studies import new_study, run_study
from benchmarks.workflow.cost import stretches, with_ids
from benchmarks.workflow.history import History, call
from rallyflow.tables import read_written_table

HISTORIES = 200
"""The number of histories that are played, from seed 0 on."""
MADE = ("results", "logs", "set_aside", ".snakemake", ".rallyflow")
"""The folders of a study that the workflow makes."""
CROWD, CROWD_RUNS = 300, 5
"""The number of motions of half a second that are run at `--cores 16`, and how often."""


@table(cpu_minutes=100, only_when_named=True)
def histories(folders: Folders) -> Rows:
    """Random histories of edits, full disks and kills, each against a fresh run."""
    with tempfile.TemporaryDirectory(dir=folders.work, ignore_cleanup_errors=True) as folder:
        outcomes = {seed: check(seed, Path(folder)) for seed in range(HISTORIES)}
    yield "random histories of edits, renames, full disks and kills", ""
    yield (
        "end in a fresh run's bytes, with no long work done twice",
        share(not faults for _, faults in outcomes.values()),
    )
    for seed, (steps, faults) in outcomes.items():
        if faults:
            yield f"seed {seed}: {', '.join(steps)}", " ".join("; ".join(faults).split())


@table(cpu_minutes=12, only_when_named=True)
def many_cores(folders: Folders) -> Rows:
    """Hundreds of short motions at `--cores 16`. A failed job stops the command."""
    rows, scored = with_ids(stretches(folders.data, CROWD, 0.5)), []
    for _ in range(CROWD_RUNS):
        run_study(study := new_study(folders.work / "many_cores", motions=rows), "plausibility", cores=16)
        scored.append(len(list(read_written_table(study / "results/plausibility/scores.csv"))))
    yield f"{CROWD} short motions at `--cores 16`", ""
    yield "runs with no failed job", share(count == CROWD for count in scored)


def check(seed: int, folder: Path) -> tuple[list[str], list[str]]:
    """A history's steps, and all that is wrong after its last call. `folder` keeps the fresh runs for other seeds."""
    history = History(folder / f"study{seed}", seed)
    history.write_inputs()
    shutil.copytree(_fresh_run(history.study, folder), history.study, dirs_exist_ok=True)
    history.count_work()
    history.play()
    last = history.call()
    if last.returncode:
        return history.steps, [f"the last call failed: {last.stderr}"]
    found, fresh = _contents(history.study / "results"), _contents(_fresh_run(history.study, folder) / "results")
    notes = {name: text.encode() for name, text in history.written.items() if name.endswith("notes.txt")}
    expected = fresh | notes
    faults = [f"{name} differs" for name in sorted({*found, *expected}) if found.get(name) != expected.get(name)]
    kept = {*found.values(), *_contents(history.study / "set_aside").values()}
    faults += [f"the user's {name} is lost" for name, text in history.written.items() if text.encode() not in kept]
    faults += [f"{work} was done {times} times" for work, times in history.work.items() if times > 1]
    return history.steps, faults


def _fresh_run(study: Path, folder: Path) -> Path:
    """A study with the same inputs that has been run once, from nothing. `folder` keeps one for each set of inputs."""
    inputs = {name: content for name, content in _contents(study).items() if not name.startswith(MADE)}
    fresh = folder / hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]
    if not fresh.exists():
        shutil.copytree(study, fresh, ignore=lambda *_: MADE)
        call(fresh).check_returncode()
    return fresh


def _contents(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
