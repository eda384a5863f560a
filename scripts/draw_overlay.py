"""Write a clip's video with the results drawn on it."""

from rallyflow.report.overlay import Overlay, write_overlay
from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    overlay = Overlay.read(*map(job.optional_input, ("track", "poses", "events")))
    write_overlay(video, overlay, job.output("overlay"), job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
