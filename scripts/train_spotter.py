"""Write a spotter trained on some annotated clips."""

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
from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    cv2.setNumThreads(job.threads)
    spotter = job.read_optional("start", load_spotter) or included_spotter(Design(**job.params.design))
    if clips := list(read_training_set(job, spotter.design)):
        resume = job.scratch / "training.pt"
        train(spotter, clips, **job.params.training, seed=job.params.seed, resume=resume, device=job.params.device)
    else:
        warn("The spotter was trained on none of this study's clips. It runs with the weights that it starts from.")
    save_spotter(spotter, job.output("checkpoint"))


def read_training_set(job: Job, design: Design) -> Iterator[TrainingClip]:
    """The job's clips, less those that have no annotated event within their span."""
    inputs = zip(
        job.inputs("videos"), job.inputs("timelines"), job.inputs("annotations"), job.params.clips, strict=True
    )
    for path, timeline_path, labels, cells in inputs:
        video = open_video(path, *span_of(cells))
        file = parse_events(labels, cells["names"])
        timeline = Timeline.load(timeline_path)
        clock = Clock(timeline.fps, timeline.time, timeline.first_frame)
        extent = Extent(clock, video.duration or float("inf"), *span_of(cells))
        check_annotations(file, clock, extent)
        if (annotations := extent.events_of(file, clock)).events:
            if annotations.spans is not None:
                warn(f"{labels.name} has spans, but the spotter learns from the whole clip. Set start and end to one.")
            yield read_training_clip(video, timeline, annotations, design, job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
