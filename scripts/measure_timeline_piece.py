"""Write the timeline of one piece of a clip."""

from dataclasses import replace

from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.measure import measure_with_margins
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    video, piece = open_video(job.input("video"), *span_of(job.params.span)), Piece(*job.params.piece)
    if piece.number:  # Its frames are numbered when the pieces are joined, which saves reading the file up to here.
        video = replace(video, first_frame=0)
    measure_with_margins(video, job.threads, piece).save(job.output("timeline"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
