"""Write the frame times, duplicate frames, cuts and camera motion of one piece of a clip."""

from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.measure import measure_timeline
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import reopen_video


def main(job: Job) -> None:
    video = reopen_video(job.input("video"), job.input("probe"), *span_of(job.params.span))
    Piece(*job.params.piece).read(video, measure_timeline).save(job.output("timeline"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
