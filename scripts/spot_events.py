"""Write a clip's events by a trained spotter."""

import cv2
import torch

from rallyflow.detectors.notes import repeat_warnings
from rallyflow.events.systems.spotter.network import load_spotter
from rallyflow.events.systems.spotter.spotting import spot
from rallyflow.events.writing import write_events
from rallyflow.study.inputs import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    cv2.setNumThreads(job.threads)
    repeat_warnings(job.inputs("earlier_warnings"))
    spotter, video = load_spotter(job.input("checkpoint")), open_video(job.input("video"), *span_of(job.params.span))
    write_events(spot(spotter, video, job.params.threshold, job.threads), job.output("events"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
