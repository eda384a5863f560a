"""Write one piece of a clip's overlay: its video with the ball, the players and the events drawn on it."""

from rallyflow.report.cutting import Cut
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.report.overlay import Overlay, write_overlay_piece
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = reopen_video(job.input("video"), job.input("probe")), Timeline.load(job.input("timeline"))
    cut = Cut(video, timeline, choose_excerpts(timeline)).piece(Piece(*job.params.piece))
    overlay = Overlay.read(*map(job.optional_input, ("track", "poses", "events")))
    write_overlay_piece(cut, overlay, job.output("overlay"), job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
