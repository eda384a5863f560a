"""Write one piece of the video of a clip's rallies, for the shared report."""

from rallyflow.report.cutting import SHARED, Cut
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.report.plays import list_plays
from rallyflow.study.job import Job, run
from rallyflow.study.match import read_match
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = reopen_video(job.input("video"), job.input("probe")), Timeline.load(job.input("timeline"))
    cut = Cut(video, timeline, choose_excerpts(timeline, list_plays(read_match(job))))
    cut.piece(Piece(*job.params.piece)).write_piece(job.output("video"), SHARED, job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
