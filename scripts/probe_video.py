"""Write a video's rate, size and length."""

from rallyflow.files import write_json
from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    write_json(job.output("probe"), video.facts)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
