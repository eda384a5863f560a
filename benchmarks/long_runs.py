"""What a long video and many motions cost through the workflow, each beside its baseline. Run it on an idle machine."""

import argparse
import csv
import heapq
import resource
import subprocess
import sys
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from unittest.mock import patch

from ball_speed import cpu_seconds, decode, loop
from long_videos import MATCH_S, PRACTICE, write_dead_time, write_match

from rallyflow import api
from rallyflow.ball.attention import Attention
from rallyflow.evaluation.matching import match_events
from rallyflow.events.rallies import group_rallies

RALLYFLOW = Path(sys.executable).with_name("rallyflow")
LOOPS = 3
"""Times that the practice is repeated, which makes a minute."""
MOTIONS = 200
SHORT_MOTIONS = 300
H36M = {"skeleton": "h36m32", "fps": 50, "units": "mm", "up": "z"}
STAGES = (
    ("probe_video",),
    ("measure_timeline", "detect_onsets"),
    ("join_timelines",),
    ("find_court", "detect_ball"),
    ("track_ball", "tabulate_detections"),
    ("estimate_poses",),
    ("join_poses",),
    ("detect_rallyarb_plus", "detect_rallyarb", "locate_players"),
    ("fit_flights", "list_rallies", "draw_overlay"),
    ("list_shots", "map_bounces", "join_overlays"),
    ("write_report",),
)
"""A long clip's rules. Each needs only the stages before it."""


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


def schedule(jobs: dict[str, list[tuple[float, float]]], cores: int) -> float:
    """Seconds on this many cores if each stage waited for the whole of the one before, which is an upper bound."""
    total = 0.0
    for rules in STAGES:
        busy_until = [0.0] * cores
        for seconds, _ in sorted((job for rule in rules for job in jobs[rule]), reverse=True):
            heapq.heapreplace(busy_until, busy_until[0] + seconds)
        total += max(busy_until)
    return total


def made(data: Path, work: Path, name: str) -> Path:
    """One of the long videos. It is kept in the working folder."""
    writers = {
        "dead": partial(write_dead_time, data),
        "match": lambda path: write_match(data, made(data, work, "dead"), path),
        "hour": lambda path: loop(made(data, work, "match"), path, 3600 // MATCH_S),
        "in_play": lambda path: loop(data / PRACTICE, path, LOOPS),
        "in_dead_time": lambda path: loop(made(data, work, "dead"), path, LOOPS),
    }
    if not (path := work / f"{name}.mp4").exists():
        writers[name](path)
    return path


def default_run(data: Path, work: Path) -> None:
    for name in ("in_play", "in_dead_time"):
        video = made(data, work, name)
        seconds, _ = run(work / name, "clips", [{"clip": "a", "video": video}], 1)
        decoding = cpu_seconds(partial(decode, video))
        shares = ", ".join(f"{rule} {jobs[0][0] / decoding:.1f}" for rule, jobs in jobs_of(work / name).items())
        print(f"1080p60 {name}: {seconds / decoding:.1f} decodings of {decoding:.0f} CPU-s. On the clock: {shares}")


def skipping(data: Path, work: Path) -> None:
    """The six minutes' events, against those of a detector that looks at every frame."""
    find = partial(api.find_events, made(data, work, "match"), poses=False, threads=1)
    with patch.object(Attention, "wants", return_value=True):
        everything = find()
    matches = match_events(everything.events, find().events, everything.fps).matches
    kept = {match.annotated.frame for match in matches if match.verdict(()) == "correct"}
    lost = [
        [event.frame for event in rally]
        for rally in group_rallies(everything)
        if kept.isdisjoint(e.frame for e in rally)
    ]
    print(f"Skipping dead time: {Counter(match.verdict(()) for match in matches)}. Rallies that are lost: {lost}")


def six_minutes(data: Path, work: Path) -> None:
    rows = [{"clip": "a", "video": made(data, work, "match")}]
    (cpu, one), (_, two) = (run(work / f"six_on_{cores}", "clips", rows, cores) for cores in (1, 2))
    print(f"Six minutes: {cpu / 6:.1f} CPU-s a minute; {one:.0f} s on one core, and {two / one:.2f} of that on two")


def hour(data: Path, work: Path) -> None:
    cpu, clock = run(work / "an_hour", "clips", [{"clip": "a", "video": made(data, work, "hour")}], 2)
    jobs = jobs_of(work / "an_hour")
    for rule, each in jobs.items():
        seconds, megabytes = zip(*each, strict=True)
        print(f"{rule}: {len(each)} jobs, {sum(seconds):.0f} s, at most {max(megabytes):.0f} MB")
    print(f"An hour: {cpu / 60:.1f} CPU-s a minute; {clock:.0f} s on two cores; on 16, {schedule(jobs, 16):.0f} s")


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
    parts = {part.__name__: part for part in (default_run, skipping, six_minutes, hour, many_cores, motions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the videos and the studies, about 2 GB")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        parts[name](options.data.resolve(), options.work.resolve())
