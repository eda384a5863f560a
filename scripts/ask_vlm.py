"""Write a clip's events by a vision-language model."""

from pathlib import Path

from rallyflow.events.systems.vlm import Vlm
from rallyflow.events.systems.vlm.detect import detect
from rallyflow.events.writing import write_events
from rallyflow.study.inputs import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video

ANSWERS = Path("results/vlm_answers")
"""No rule's output, as Snakemake removes those before a rerun and after a failure."""


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    write_events(detect(video, Vlm(**job.params.settings), ANSWERS), job.output("events"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
