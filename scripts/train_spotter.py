"""Write a spotter trained on some annotated clips."""

from collections.abc import Iterator

import cv2
import torch

from rallyflow.errors import warn
from rallyflow.evaluation.comparison import Extent, check_annotations
from rallyflow.events.clock import Clock
from rallyflow.events.formats import parse_events
from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.lessons import Lesson, read_lesson
from rallyflow.events.systems.spotter.network import included_spotter, load_spotter, save_spotter
from rallyflow.events.systems.spotter.training import train
from rallyflow.study.inputs import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    cv2.setNumThreads(job.threads)
    spotter = job.read_optional("start", load_spotter) or included_spotter(Design(**job.params.design))
    if lessons := list(read_lessons(job, spotter.design)):
        resume = job.scratch / "training.pt"
        train(spotter, lessons, **job.params.training, seed=job.params.seed, resume=resume)
    else:
        warn("The spotter was trained on none of this study's clips. It runs with the weights that it starts from.")
    save_spotter(spotter, job.output("checkpoint"))


def read_lessons(job: Job, design: Design) -> Iterator[Lesson]:
    clips = zip(job.inputs("videos"), job.inputs("timelines"), job.inputs("annotations"), job.params.clips, strict=True)
    for path, timeline_path, labels, cells in clips:
        video, file = open_video(path, *span_of(cells)), parse_events(labels, cells["names"])
        timeline = Timeline.load(timeline_path)
        clock = Clock(timeline.fps, timeline.time, timeline.first_frame)
        extent = Extent(clock, video.duration or float("inf"), *span_of(cells))
        check_annotations(file, clock, extent)
        if (annotations := extent.events_of(file, clock)).events:
            yield read_lesson(video, timeline, annotations, design, job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
