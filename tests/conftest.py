import csv
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import yaml
from av.video.reformatter import ColorRange, Colorspace
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")
os.environ["RALLYFLOW_POSE_MODEL_URL"] = ""  # No test, nor a job that it starts, turns to Google's server.

CHECKOUT = Path(__file__).resolve().parents[1]
RALLYFLOW = Path(sys.executable).with_name("rallyflow")
TIME_BASE = Fraction(1, 30_000)
FAST = {
    "libx264": {"preset": "ultrafast", "crf": "16", "threads": "1"},
    "libx265": {"preset": "ultrafast", "crf": "14", "x265-params": "log-level=none:pools=none:frame-threads=1"},
}


@pytest.fixture(scope="session")
def data():
    """The folder of public data beside the checkout."""
    folder = CHECKOUT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return folder


@dataclass
class Run:
    output: str
    made: set
    """The tasks whose work was done, as 'rule wildcard ...'. Those that were up to date or found again are not."""

    @property
    def jobs(self):
        """The jobs that Snakemake ran, or would in a dry run, as 'rule wildcard ...', without the targets."""
        blocks = re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", self.output, re.MULTILINE)
        wildcards = (re.search(r"^    wildcards: (.*)", block, re.MULTILINE) for _, block in blocks)
        return {
            " ".join([rule, *(re.split(r"(?:^|, )\w+=", found[1])[1:] if found else [])])
            for (rule, block), found in zip(blocks, wildcards, strict=True)
            if "    output: " in block and rule != "plan"
        }


@dataclass
class StudyFolder:
    """A study on disk, and the real workflow on it."""

    path: Path
    snakefile: Path = CHECKOUT / "Snakefile"

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text, encoding="utf-8")

    def config(self, **values):
        self.write("config/config.yaml", yaml.safe_dump(values))

    def sheet(self, name, *rows):
        (self.path / "config").mkdir(parents=True, exist_ok=True)
        with (self.path / "config" / f"{name}.tsv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list({key: 0 for row in rows for key in row}), delimiter="\t")
            writer.writeheader()
            writer.writerows(rows)

    def table(self, name):
        with (self.path / "results" / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def command(self, *arguments):
        where = ["--snakefile", self.snakefile, "--directory", self.path]
        return [sys.executable, "-m", "snakemake", *where, "--scheduler", "greedy", "--cores", "2", *arguments]

    def run(self, *arguments, fails=False, env=None):
        old = {log: log.stat().st_ctime_ns for log in self.path.glob("logs/**/*.log")}
        done = subprocess.run(
            self.command(*arguments), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env
        )
        assert (done.returncode != 0) == fails, done.stdout
        logs = (log.read_text() for log in self.path.glob("logs/**/*.log") if log.stat().st_ctime_ns != old.get(log))
        return Run(done.stdout, {task for log in logs for task in re.findall(r"^(.*): done in ", log, re.MULTILINE)})

    def rallyflow(self, *arguments, fails=False):
        """The lines that `rallyflow run` prints."""
        command = [RALLYFLOW, "run", self.path, "--cores", "2", *arguments]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == fails, done.stdout
        return done.stdout.splitlines()


@pytest.fixture
def study(tmp_path):
    return StudyFolder(tmp_path / "study")


@pytest.fixture(scope="session")
def new_study(tmp_path_factory):
    """For fixtures that share one study among several tests."""
    return lambda: StudyFolder(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def encode():
    """Write upright (seconds, image) pairs as a camera or an editor might."""

    def write(path, frames, *, rate=25, rotation=0, codec="libx264", pixels="yuv420p", full_range=False, **options):
        time_base, mirrored = options.pop("time_base", TIME_BASE), options.pop("mirrored", False)
        colour_range = ColorRange.JPEG if full_range else ColorRange.MPEG
        with av.open(str(path), "w", options=options.pop("container", {})) as container:
            stream = container.add_stream(codec, rate=rate, options=FAST.get(codec, {}) | options)
            stream.pix_fmt, stream.codec_context.time_base = pixels, time_base
            stream.codec_context.colorspace, stream.codec_context.color_range = Colorspace.ITU709, colour_range
            if rotation or mirrored:
                stream.set_display_rotation(rotation, hflip=mirrored)
            for index, (time, image) in enumerate(frames):
                stored = np.ascontiguousarray(np.rot90(image[:, ::-1] if mirrored else image, -rotation // 90))
                if index == 0:
                    stream.height, stream.width = stored.shape[:2]
                frame = av.VideoFrame.from_ndarray(stored, format="rgb24").reformat(
                    format=pixels, dst_colorspace=Colorspace.ITU709, dst_color_range=colour_range, threads=1
                )
                frame.pts, frame.time_base = round(time / time_base), time_base
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
        return path

    return write
