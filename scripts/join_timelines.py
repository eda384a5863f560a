"""Write a clip's timeline of frame times, cuts and camera motion, joined from those of its pieces."""

from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import join_timelines
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    pieces = [Timeline.load(path) for path in job.inputs("pieces")]
    join_timelines(pieces).save(job.output("timeline"), *span_of(job.params.span))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
