"""What a long video and many motions cost through the workflow, each beside its baseline. Run it on an idle machine."""

import argparse
import csv
import resource
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from ball_speed import cpu_seconds, decode, loop
from long_videos import PAUSE_S, POINT_S, POINTS, PRACTICE, write_4k, write_dead_time, write_match

from rallyflow import api
from rallyflow.video.reader import open_video

RALLYFLOW = Path(sys.executable).with_name("rallyflow")
LOOPS = 3
"""Times that the practice is repeated, which makes a minute."""
MOTIONS = 200
SHORT_MOTIONS = 300
H36M = {"skeleton": "h36m32", "fps": 50, "units": "mm", "up": "z"}
COSTED = ("in_play", "match", "in_dead_time", "720p25", "4k30")
SHORT_CLIPS = ("footage/court_indoor_montage_silent.mp4", "footage/tv_indoor_paris.mp4", "footage/tv_grass_halle.mp4")
"""43 s in all."""


def run(study: Path, sheet: str, rows: list[dict], cores: int, *targets: str) -> tuple[float, float]:
    """The CPU seconds and the seconds on the clock of a new study's first call."""
    (study / "config").mkdir(parents=True)
    with (study / "config" / f"{sheet}.tsv").open("w") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t")
        writer.writeheader()
        writer.writerows(rows)
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run([RALLYFLOW, "run", study, *targets, "--cores", str(cores)], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.monotonic() - started


def jobs_of(study: Path) -> dict[str, list[tuple[float, float]]]:
    """By rule, each job's seconds and peak megabytes, as Snakemake measured them."""
    jobs = defaultdict(list)
    for path in sorted(study.glob("logs/**/*.tsv")):
        [row] = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
        rule = path.relative_to(study / "logs").parts[0].removesuffix(".tsv")
        jobs[rule].append((float(row["s"]), float(row["max_rss"]) if row["max_rss"][0].isdigit() else 0.0))
    return jobs


def made(data: Path, work: Path, name: str) -> Path:
    """One of the long videos. It is kept in the working folder."""
    writers = {
        "dead": partial(write_dead_time, data),
        "match": lambda path: write_match(data, made(data, work, "dead"), path),
        "hour": lambda path: loop(made(data, work, "match"), path, round(3600 / POINTS / (POINT_S + PAUSE_S))),
        "in_play": lambda path: loop(data / PRACTICE, path, LOOPS),
        "in_dead_time": lambda path: loop(made(data, work, "dead"), path, LOOPS),
        "720p25": lambda path: loop(data / "tracknet/video/game9_Clip3/video.mp4", path, LOOPS + 1),
        "4k30": partial(write_4k, data),
    }
    if not (path := work / f"{name}.mp4").exists():
        writers[name](path)
    return path


def default_run(data: Path, work: Path) -> None:
    """Start-up is what the same study costs on the video's first half second."""
    for name in COSTED:
        row = {"clip": "a", "video": made(data, work, name)}
        whole, _ = run(work / name, "clips", [row], 1)
        start_up, _ = run(work / f"{name}_start", "clips", [row | {"end": 0.5}], 1)
        decoding = cpu_seconds(partial(decode, row["video"]))
        print(
            f"{name}, {open_video(row['video']).duration:.0f} s: {(whole - start_up) / decoding:.2f} decodings of "
            f"{decoding:.1f} CPU-s, after {start_up:.1f} CPU-s of start-up",
            flush=True,
        )


def short_clips(data: Path, work: Path) -> None:
    rows = [{"clip": Path(name).stem, "video": data / name} for name in SHORT_CLIPS]
    cpu, clock = run(work / "short_clips", "clips", rows, 2)
    jobs = jobs_of(work / "short_clips")
    in_a_row = sum(max(seconds for seconds, _ in each) for each in jobs.values())
    print(
        f"Three clips: {sum(map(len, jobs.values()))} jobs, {cpu:.0f} CPU-s, {clock:.0f} s on two cores. "
        f"The longest job of each rule, one after another: {in_a_row:.0f} s"
    )


def hour(data: Path, work: Path) -> None:
    video = made(data, work, "hour")
    cpu, clock = run(work / "an_hour", "clips", [{"clip": "a", "video": video}], 2)
    jobs = jobs_of(work / "an_hour")
    totals = {rule: sum(seconds for seconds, _ in each) for rule, each in jobs.items()}
    for rule, each in jobs.items():
        print(f"{rule}: {len(each)} jobs, {totals[rule]:.0f} s, at most {max(size for _, size in each):.0f} MB")
    uncut = sum(seconds for rule, seconds in totals.items() if len(jobs[rule]) == 1) / sum(totals.values())
    decoding = cpu_seconds(partial(decode, match := made(data, work, "match"))) * 3600 / open_video(match).duration
    print(f"An hour: {cpu:.0f} CPU-s, {cpu / decoding:.2f} decodings; {clock:.0f} s on two cores; uncut {uncut:.1%}")


def many_cores(data: Path, work: Path) -> None:
    """300 motions of half a second at `--cores 16`, five times from nothing. A failed job stops this."""
    paths = sorted(data.glob("h36m/mocap/*"))
    spans = ({"start": n // len(paths) / 5, "end": n // len(paths) / 5 + 0.5} for n in range(SHORT_MOTIONS))
    rows = [{"motion": f"m{n}", "path": paths[n % len(paths)], **H36M, **span} for n, span in enumerate(spans)]
    for attempt in range(5):
        run(study := work / f"many_{attempt}", "motions", rows, 16, "plausibility")
        print(f"{len((study / 'results/plausibility/scores.csv').read_text().splitlines()) - 1} of {len(rows)} scored")


def motions(data: Path, work: Path) -> None:
    """Ten different stretches of 2 s from each of the 20 sequences of motion capture. The API scores the same."""
    paths = sorted(data.glob("h36m/mocap/*"))
    spans = ({"start": n // len(paths) / 5, "end": n // len(paths) / 5 + 2} for n in range(MOTIONS))
    cells = [{"path": paths[n % len(paths)], **H36M, **span} for n, span in enumerate(spans)]
    rows = [{"motion": f"m{n}", **each} for n, each in enumerate(cells)]
    seconds, _ = run(work / "motions", "motions", rows, 1, "plausibility")
    direct = sum(cpu_seconds(partial(api.score_motion, **each, threads=1)) for each in cells) / MOTIONS
    print(f"A motion: {seconds / MOTIONS:.2f} CPU-s, {seconds / MOTIONS / direct:.2f} times the API's {direct:.2f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (default_run, short_clips, hour, many_cores, motions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the videos and the studies, about 2 GB")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        parts[name](options.data.resolve(), options.work.resolve())
