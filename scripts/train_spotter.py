"""Train the event spotter on a study's annotated clips, and write its checkpoint."""

from collections.abc import Iterator

import cv2
import torch

from rallyflow.errors import warn
from rallyflow.evaluation.match_files import Extent, check_annotations
from rallyflow.events.clock import Clock
from rallyflow.events.formats import parse_events
from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.dataset import TrainingClip, read_training_clip
from rallyflow.events.systems.spotter.network import included_spotter, load_spotter, save_spotter
from rallyflow.events.systems.spotter.training import train
from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    cv2.setNumThreads(job.threads)
    spotter = job.read_optional("checkpoint", load_spotter) or included_spotter(Design(**job.params.design))
    if clips := list(read_training_set(job, spotter.design)):
        resume = job.scratch / "training.pt"
        train(spotter, clips, **job.params.training, seed=job.params.seed, resume=resume, device=job.params.device)
    else:
        warn("The spotter was trained on none of this study's clips. It runs with the weights that it starts from.")
    save_spotter(spotter, job.output("checkpoint"))


def read_training_set(job: Job, design: Design) -> Iterator[TrainingClip]:
    """The spotter's training clips: each annotated span of the job's clips that has an event."""
    files = map(job.inputs, ("videos", "probe", "timelines", "annotations"))
    for path, probe, timeline_path, labels, cells in zip(*files, job.params.clips, strict=True):
        video = reopen_video(path, probe, *span_of(cells))
        file = parse_events(labels, cells["names"])
        timeline = Timeline.load(timeline_path)
        clock = Clock(timeline.fps, timeline.time, timeline.first_frame, video.slow_motion)
        extent = Extent(clock, video.duration or float("inf"), *span_of(cells))
        check_annotations(file, clock, extent)
        annotations = extent.events_of(file, clock)
        for start, end in [(0.0, None)] if annotations.spans is None else annotations.spans:
            part = timeline.between(start, end)
            if len(part) and (events := annotations.in_frames(*part.frames[[0, -1]].tolist())).events:
                yield read_training_clip(video.over(part), part, events, design, job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
