"""A random history of a study: edits, failures, kills and moves, all drawn from one seed."""

import os
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import yaml

from benchmarks.studies import RALLYFLOW
from rallyflow.ball.files import write_track
from rallyflow.ball.track import BallTrack
from rallyflow.synthetic.film import Film
from rallyflow.synthetic.motion import SHEET_VALUES, step_and_swing
from rallyflow.synthetic.rally import simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.tables import write_table
from rallyflow.video.writer import write_video

FPS = 25
ROUNDS = (1, 2, 2, 2, 3)
"""The numbers of rounds of changes that a history may have. A call that may go wrong follows all but the last."""
KINDS = {"track": 0.5, "motions": 0.35, "video": 0.15}
"""The share of the histories whose study has a track alone, motions beside it, or a video in its place."""
LONG_WORK = re.compile(r"^(simulate|detect_ball|estimate_poses) (\w+).*: done in ", re.MULTILINE)
"""The line of a log that tells of a costly stage's work on a row."""
ANNOTATIONS = ("frame,label\n10,hit\n25,bounce\n", "frame,label\n11,hit\n28,bounce\n")
FAULTS = ("disk_full", "job_killed", "call_killed", "call_killed_and_jobs_live_on")

FAULT_HOOK = '''
"""Python loads this at its start. It strikes just before a job's nth move of a record or a result into place."""
import errno, os, signal, sys

def strike(event, arguments):
    if event != "os.rename" or ".unfinished" not in str(arguments[0]):
        return
    with open(os.environ["FAULT_MOVES"], "a") as moves:
        moves.write(".")
        moves.flush()
        if moves.tell() != int(os.environ["FAULT_AT"]):
            return
    fault, call = os.environ["FAULT"], os.getpgid(0)
    if fault == "disk_full":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    os.kill({"job_killed": os.getpid(), "call_killed": -call}.get(fault, call), signal.SIGKILL)

sys.addaudithook(strike)
'''
"""The text of a sitecustomize.py that makes one of `FAULTS` strike a job."""


class History:
    """A study, and what its user does to it."""

    def __init__(self, study: Path, seed: int) -> None:
        self.study, self.random = study, random.Random(seed)
        [self.kind] = self.random.choices(list(KINDS), list(KINDS.values()))
        ball = {"video": "a.mp4"} if self.kind == "video" else {"track": "a.csv"}
        self.clips = {"a": {"clip": "a", **ball, "annotations": "a_events.csv"}}
        self.motions = [{"motion": name, "path": f"{name}.npy", **SHEET_VALUES} for name in ("m", "batch")]
        self.config = {"events": {"systems": ["rallyarb_plus"]}, "physics": {"iterations": 1, "population": 4}}
        self.config["video"] = {"overlay": False}
        self.versions = Counter[str]()
        self.written: dict[str, str] = {}
        """What the user wrote into `results/`, by its path there."""
        self.steps: list[str] = []
        self.work = Counter[tuple[object, ...]]()
        """How often each piece of long work was done, by its stage and its input."""

    def write_inputs(self) -> None:
        (self.study / "config").mkdir(parents=True)
        self._write_ball(0)
        self._write_track("b.csv", 2)
        self._write_motion(0)
        np.save(self.study / "batch.npy", np.stack([step_and_swing()[first:][:15] for first in (20, 40)]))
        (self.study / "a_events.csv").write_text(ANNOTATIONS[0])
        self._write_sheets()

    def play(self) -> None:
        edits = [self.edit_annotation, self.replace_ball, self.toggle_annotations, self.toggle_clip, self.set_key]
        edits += [self.rename_clip, self.type_zero]
        accidents = [self.move, self.lose_metadata, self.lose_result, self.edit_result, self.keep_notes]
        calls = [self.call_with_fault] * 4 + [self.call_in_part, self.call_with_bad_row]
        if self.kind == "motions":
            edits += [self.replace_motion, self.toggle_motion, self.rename_motion, self.rename_motion_file] * 2
            calls += [self.call_with_cut_file, self.call_with_other_seed] * 2
        if self.kind == "video":
            edits += [self.rename_clip, self.lose_downloads] * 2
            calls += [self.call_with_cut_file] * 3
        for rounds_left in reversed(range(self.random.choice(ROUNDS))):
            for step in [self.random.choice(edits), *self.random.sample(edits + accidents, self.random.randint(0, 2))]:
                self.steps.append(step.__name__)
                step()
            if rounds_left:
                self.random.choice(calls)()

    def call(self, *arguments: str, seed: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
        """Run the study, and count the long work that its logs tell of."""
        shutil.rmtree(self.study / "logs", ignore_errors=True)
        done = call(self.study, *arguments, *(["--config", f"seed={seed}"] if seed else []), **variables)
        self.count_work(seed)
        return done

    def count_work(self, seed: int = 0) -> None:
        for stage, row in (
            found for log in self.study.glob("logs/**/*.log") for found in LONG_WORK.findall(log.read_text())
        ):
            is_sample, version = row.startswith("batch"), self.versions["motion" if stage == "simulate" else "ball"] % 2
            self.work[stage, row if is_sample else version, seed * (stage == "simulate")] += 1

    def edit_annotation(self) -> None:
        (self.study / "a_events.csv").write_text(ANNOTATIONS[self._toggle("annotation")])
        os.utime(self.study / "a_events.csv", (0, 0))

    def replace_ball(self) -> None:
        self._write_ball(self._toggle("ball"))

    def rename_clip(self) -> None:
        self.clips["a"]["clip"] = "az"[self._toggle("clip id")]
        self._write_sheets()

    def rename_motion(self) -> None:
        self.motions[0]["motion"] = "mn"[self._toggle("motion id")]
        self._write_sheets()

    def rename_motion_file(self) -> None:
        old, self.motions[0]["path"] = self.motions[0]["path"], ("m.npy", "swing.npy")[self._toggle("motion file")]
        (self.study / old).rename(self.study / self.motions[0]["path"])
        self._write_sheets()

    def type_zero(self) -> None:
        self.clips["a"]["start"] = self.motions[0]["start"] = ("", 0)[self._toggle("start")]
        self._write_sheets()

    def lose_downloads(self) -> None:
        shutil.rmtree(self.study / ".rallyflow", ignore_errors=True)

    def replace_motion(self) -> None:
        self._write_motion(self._toggle("motion"))

    def toggle_annotations(self) -> None:
        self.clips["a"]["annotations"] = "" if self._toggle("cell") else "a_events.csv"
        self._write_sheets()

    def toggle_clip(self) -> None:
        if not self.clips.pop("b", None):
            self.clips["b"] = {"clip": "b", "track": "b.csv", "annotations": ""}
        self._write_sheets()

    def toggle_motion(self) -> None:
        self._toggle("sheet")
        self._write_sheets()

    def set_key(self) -> None:
        section, key, value = self.random.choice(
            [("matching", "tolerance_s", 0.4), ("rallyarb_plus", "min_confidence", 0.99)]
        )
        if not self.config.pop(section, None):
            self.config[section] = {key: value}
        self._write_sheets()

    def move(self) -> None:
        """Move the study, and give its results new dates in no useful order, as a copy to another disk does."""
        self.study = self.study.rename(self.study.with_name(f"{self.study.name}_moved"))
        for path in sorted(self.study.glob("results/**/*.*")):
            if ".unfinished" not in path.parts:
                os.utime(path, (0, time.time() - self.random.uniform(0, 1000)))

    def lose_metadata(self) -> None:
        for folder in self.random.choice([[".snakemake"], ["results/clips/a/.provenance"]]):
            shutil.rmtree(self.study / folder, ignore_errors=True)

    def lose_result(self) -> None:
        if results := self._results():
            self.random.choice(results).unlink(missing_ok=True)

    def edit_result(self) -> None:
        if results := self._results():
            self._write_by_hand(self.random.choice(results))

    def keep_notes(self) -> None:
        self._write_by_hand(self.study / "results/clips" / self.random.choice("ab") / "notes.txt")

    def call_with_fault(self) -> None:
        fault, at = self.random.choice(FAULTS), self.random.choice([1, 2, 2, 3, 4, 6, 9])
        options = self.random.choice([[], [], ["--keep-going"]])
        with tempfile.TemporaryDirectory(dir=self.study.parent) as folder:
            Path(folder, "sitecustomize.py").write_text(FAULT_HOOK)
            path = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
            variables = {"PYTHONPATH": path, "FAULT": fault, "FAULT_AT": str(at), "FAULT_MOVES": f"{folder}.moves"}
            struck = self.call(*options, **variables).returncode != 0
        self.steps.append(fault if struck else "call")

    def call_in_part(self) -> None:
        self.steps.append("call_in_part")
        self.call(self.random.choice(["events", "evaluation"]))

    def call_with_bad_row(self) -> None:
        self.steps.append("call_with_bad_row")
        good = (self.study / "a_events.csv").read_text()
        (self.study / "a_events.csv").write_text("frame,label\n9000,bounce\n")
        self.call("--keep-going")
        (self.study / "a_events.csv").write_text(good)

    def call_with_cut_file(self) -> None:
        """The video or the batch is cut short for one call, as during a sync."""
        self.steps.append("call_with_cut_file")
        path = self.study / ("a.mp4" if self.kind == "video" else "batch.npy")
        whole = path.read_bytes()
        path.write_bytes(whole[:300])
        self.call("--keep-going")
        path.write_bytes(whole)

    def call_with_other_seed(self) -> None:
        self.steps.append("call_with_other_seed")
        self.call(seed=1)

    def _toggle(self, name: str) -> int:
        self.versions[name] += 1
        return self.versions[name] % 2

    def _results(self) -> list[Path]:
        """The workflow's tables that the user has not touched."""
        tables = (path for path in self.study.glob("results/[a-z]*/**/*.csv") if ".unfinished" not in path.parts)
        return sorted(path for path in tables if path.read_text() not in self.written.values())

    def _write_by_hand(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text := f"Written by hand in step {len(self.steps)}\n")
        name = str(path.relative_to(self.study / "results"))
        self.written[name] = text

    def _write_sheets(self) -> None:
        motions = self.motions if self.kind == "motions" and not self.versions["sheet"] % 2 else []
        write_table(self.study / "config/motions.tsv", ("motion", "path", "start", *SHEET_VALUES), motions)
        write_table(
            self.study / "config/clips.tsv", ("clip", "video", "track", "annotations", "start"), self.clips.values()
        )
        (self.study / "config/config.yaml").write_text(yaml.safe_dump(self.config))

    def _write_ball(self, seed: int) -> None:
        if self.kind != "video":
            self._write_track("a.csv", seed)
            return
        if not (film := self.study.parent / f"film{seed}.mp4").exists():
            write_video(film, Film(simulate_rally(seed, 4), broadcast_camera(640, 360)).frames(FPS, end=1.4), FPS)
        shutil.copyfile(film, self.study / "a.mp4")
        os.utime(self.study / "a.mp4", (0, 0))

    def _write_track(self, name: str, seed: int) -> None:
        times = np.arange(4 * FPS) / FPS
        xy = broadcast_camera(640, 360).project(simulate_rally(seed, 4).ball(times))
        write_track(BallTrack(times, xy, np.isfinite(xy[:, 0]), FPS, 640, 360), self.study / name)
        os.utime(self.study / name, (0, 0))

    def _write_motion(self, version: int) -> None:
        np.save(path := self.study / self.motions[0]["path"], step_and_swing()[5 * version :][:15])
        os.utime(path, (0, 0))


def call(study: Path, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    """Run a study in a process group of its own, which is all that a fault may kill."""
    command = [*RALLYFLOW, "run", str(study), "--cores", "2", *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, process_group=0)
