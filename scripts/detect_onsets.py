"""Write the sudden sounds of a clip's span and margins."""

from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.onsets import detect_onsets
from rallyflow.video.reader import reopen_video


def main(job: Job) -> None:
    video = reopen_video(job.input("video"), job.input("probe"), *span_of(job.params.span))
    detect_onsets(video).save(job.output("onsets"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
