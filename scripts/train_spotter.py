"""Write a spotter trained on some annotated clips."""

import hashlib
from collections.abc import Iterator

import cv2
import torch

from rallyflow.errors import warn
from rallyflow.evaluation.comparison import Extent, check_annotations
from rallyflow.events.formats import parse_events
from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.lessons import Lesson, clock_of, read_lesson
from rallyflow.events.systems.spotter.network import included_spotter, load_spotter, save_spotter
from rallyflow.events.systems.spotter.training import train
from rallyflow.study.inputs import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    cv2.setNumThreads(job.threads)
    spotter = job.read_optional("start", load_spotter) or included_spotter(Design(**job.params.design))
    if lessons := list(read_lessons(job, spotter.design)):
        # Named after all that shapes the training, so that only the same training goes on from it.
        key = hashlib.sha256(repr(list(job.params)).encode()).hexdigest()[:16]
        resume = job.output("checkpoint").with_suffix(f".{key}.resume")
        train(spotter, lessons, **job.params.training, seed=job.params.seed, resume=resume)
    else:
        warn("The spotter was trained on none of this study's clips. It runs with the weights that it starts from.")
    save_spotter(spotter, job.output("checkpoint"))


def read_lessons(job: Job, design: Design) -> Iterator[Lesson]:
    for path, labels, cells in zip(job.inputs("videos"), job.inputs("annotations"), job.params.clips, strict=True):
        video, file = open_video(path, *span_of(cells)), parse_events(labels, cells["names"])
        clock = clock_of(video, job.threads)
        extent = Extent(clock, video.duration or float("inf"), *span_of(cells))
        check_annotations(file, clock, extent)
        if (annotations := extent.events_of(file, clock)).events:
            yield read_lesson(video, annotations, design, job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
