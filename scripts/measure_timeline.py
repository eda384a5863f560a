"""Write a clip's timeline, with its margins."""

from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.measure import measure_with_margins
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    measure_with_margins(video, job.threads).save(job.output("timeline"), video.start, video.end)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
