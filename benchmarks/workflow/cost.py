"""What long videos and studies of many rows cost through the workflow, each beside its baseline."""

import shutil
from pathlib import Path

import av
import numpy as np
import pandas as pd

from benchmarks.motions import H36M_FPS
from benchmarks.registry import Folders, Rows, table
from benchmarks.studies import new_study, run_study
from benchmarks.timing import timed
from benchmarks.workflow.videos import long_video
from docs.generate import Row
from rallyflow import api
from rallyflow.events.writing import write_events
from rallyflow.synthetic.film import film_demo
from rallyflow.synthetic.motion import SHEET_VALUES, write_demo_motion
from rallyflow.video.reader import open_video

VIDEOS = {
    "in_play": "1080p60, all play",
    "match": "1080p60, 27% play, as a real match",
    "in_dead_time": "1080p60, dead time with people about",
    "720p25": "720p25, all play",
    "4k30": "4K at 30 fps, all play",
}
"""The page's words for each long video that is timed."""
SHORT_CLIPS = ("court_indoor_montage_silent", "tv_indoor_paris", "tv_grass_halle")
MOTIONS = 200
"""The number of motions of 2 s that are simulated."""
SAMPLES = 2000
"""The number of generated samples of 4 s that are checked."""
SAMPLE_FRAMES = 80
"""The frames of a generated sample, at 20 a second."""


@table(cpu_minutes=10)
def video(folders: Folders) -> Rows:
    """A default run of a minute of video, in units of decoding it."""
    yield "a default run", "seconds", "decodings", "CPU-s of start-up"
    for name, words in VIDEOS.items():
        row = {"clip": "a", "video": (path := long_video(folders, name))}
        whole, start_up = (
            timed(run_study, new_study(folders.work / "video", clips=[each]))[1] for each in (row, row | {"end": 0.5})
        )
        yield (
            words,
            f"{open_video(path).duration:.0f}",
            f"{(whole - start_up) / timed(_decode, path)[1]:.1f}",
            f"{start_up:.0f}",
        )


@table(cpu_minutes=30, only_when_named=True)
def hour(folders: Folders) -> Rows:
    """A default run of an hour of match."""
    study = new_study(folders.work / "an_hour", clips=[{"clip": "a", "video": long_video(folders, "hour")}])
    _, seconds = timed(run_study, study, cores=2)
    jobs, match = _jobs(study), long_video(folders, "match")
    decoding = timed(_decode, match)[1] * 3600 / open_video(match).duration
    uncut = jobs.s[~jobs.rule.duplicated(keep=False)].sum() / jobs.s.sum()
    yield "", "CPU-minutes", "decodings", "largest job, MB", "time in jobs that are not cut into pieces"
    yield (
        "an hour of that match",
        f"{seconds / 60:.0f}",
        f"{seconds / decoding:.1f}",
        f"{jobs.max_rss.max():.0f}",
        f"{uncut:.0%}",
    )


@table(cpu_minutes=10)
def studies(folders: Folders) -> Rows:
    """Short clips, many motions, an edited annotation, and the planning of a large study."""
    yield "CPU-s", "workflow", "API"
    for measure in (_short_clips, _simulated_motions, _checked_samples, _edit, _planning):
        yield measure(folders)


def stretches(data: Path, number: int, seconds: float) -> list[dict[str, object]]:
    """Rows of motions.tsv, without their ids, for different stretches of Human3.6M's sequences."""
    paths = sorted(data.glob("h36m/mocap/*.npy"))
    cells = {"skeleton": "h36m32", "fps": H36M_FPS, "units": "mm", "up": "z"}
    places = ((paths[n % len(paths)], n // len(paths) / 5) for n in range(number))
    return [{"path": path, **cells, "start": start, "end": start + seconds} for path, start in places]


def with_ids(rows: list[dict[str, object]]) -> list[dict[str, object]]:
    """Rows of motions.tsv, each with an id of its own."""
    return [{"motion": f"m{number}", **row} for number, row in enumerate(rows)]


def _decode(path: Path) -> None:
    """Decode a video to RGB as cheaply as PyAV can: one thread, and one converter for all frames."""
    with av.open(str(path)) as container:
        container.streams.video[0].thread_count, converter = 1, av.video.reformatter.VideoReformatter()
        for frame in container.decode(video=0):
            converter.reformat(frame, format="rgb24", threads=1).to_ndarray()


def _jobs(study: Path) -> pd.DataFrame:
    """Each job's rule, seconds (`s`) and peak megabytes (`max_rss`), as Snakemake measured them."""
    files = sorted(study.glob("logs/**/*.tsv"))
    jobs = pd.concat((pd.read_csv(path, sep="\t", na_values="-") for path in files), ignore_index=True)
    return jobs.assign(rule=[path.relative_to(study / "logs").parts[0] for path in files])


def _short_clips(folders: Folders) -> Row:
    paths = [folders.data / f"footage/{name}.mp4" for name in SHORT_CLIPS]
    study = new_study(folders.work / "short_clips", clips=[{"clip": path.stem, "video": path} for path in paths])
    direct = sum(timed(api.find_points, path, threads=1)[1] for path in paths)
    words = (
        f"{len(paths)} clips, {sum(open_video(path).duration for path in paths):.0f} s in all; the API makes no report"
    )
    return words, f"{timed(run_study, study)[1]:.0f}", f"{direct:.0f}"


def _simulated_motions(folders: Folders) -> Row:
    rows = stretches(folders.data, MOTIONS, 2)
    _, seconds = timed(run_study, new_study(folders.work / "motions", motions=with_ids(rows)), "plausibility")
    direct = sum(timed(api.score_motion, **row, threads=1)[1] for row in rows)
    return f"each of {MOTIONS} motions of 2 s", f"{seconds / MOTIONS:.2f}", f"{direct / MOTIONS:.2f}"


def _checked_samples(folders: Folders) -> Row:
    """The cost of the checks for two methods' samples with SMPL's 22 joints, each in a file of its own."""
    files = [
        *sorted(folders.data.glob("model_outputs/t2m_gpt*.npy")),
        folders.data / "motion_files/humanml3d_012314.npy",
    ]
    sources = [source for path in files if len(source := np.load(path).squeeze()) > SAMPLE_FRAMES]
    rows = with_ids([{"path": f"{n}.npy", "fps": 20, "method": "ab"[n % 2]} for n in range(SAMPLES)])
    study = new_study(folders.work / "samples", "physics: {preset: checks}", motions=rows)
    rng, methods = np.random.default_rng(0), {"a": {}, "b": {}}
    for number, row in enumerate(rows):
        source = sources[rng.integers(len(sources))]
        sample = source[rng.integers(len(source) - SAMPLE_FRAMES) :][:SAMPLE_FRAMES]
        np.save(study / row["path"], sample)
        methods[row["method"]][str(number // 2)] = sample
    _, direct = timed(api.compare_methods, methods, fps=20, preset="checks", cores=1)
    words = f"each of {SAMPLES:,} samples of 4 s, preset `checks`"
    return words, f"{timed(run_study, study)[1] / SAMPLES:.3f}", f"{direct / SAMPLES:.3f}"


def _edit(folders: Folders) -> Row:
    run_study(study := _demo_study(folders.work / "edited", clips=8, motions=1))
    (study / "0.json").write_text((study / "0.json").read_text().replace('"label": "B"', '"label": "H"', 1))
    return "an edited annotation, among 8 clips", f"{timed(run_study, study)[1]:.0f}", ""


def _planning(folders: Folders) -> Row:
    study = _demo_study(folders.work / "planned", clips=500, motions=500)
    return "planning 500 clips and 500 motions", f"{timed(run_study, study, '--dry-run')[1]:.0f}", ""


def _demo_study(folder: Path, clips: int, motions: int) -> Path:
    """A study that repeats the demo's clip and motion. Each row has files of its own, as planning hashes every one."""
    study = new_study(
        folder,
        clips=[{"clip": n, "video": f"{n}.mp4", "annotations": f"{n}.json", "end": 4} for n in range(clips)],
        motions=[{"motion": n, "path": f"{n}.npy", **SHEET_VALUES} for n in range(motions)],
    )
    write_events(film_demo(study / "0.mp4", seed=0), study / "0.json")
    write_demo_motion(study / "0.npy", plausible=True)
    for number in range(1, max(clips, motions)):
        (study / f"{number}.mp4").hardlink_to(study / "0.mp4")
        (study / f"{number}.npy").hardlink_to(study / "0.npy")
        shutil.copyfile(study / "0.json", study / f"{number}.json")
    return study
