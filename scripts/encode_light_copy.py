"""Write one piece of a small, playable copy of a video that browsers cannot play."""

from rallyflow.report.cutting import LIGHT_COPY, Cut
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = reopen_video(job.input("video"), job.input("probe")), Timeline.load(job.input("timeline"))
    cut = Cut(video, timeline, choose_excerpts(timeline))
    cut.piece(Piece(*job.params.piece)).write_piece(job.output("video"), LIGHT_COPY, job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
