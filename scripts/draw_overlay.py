"""Write one piece of a clip's overlay."""

from rallyflow.report.overlay import Overlay, write_overlay
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video = reopen_video(job.input("video"), job.input("probe")).over(
        Piece(*job.params.piece).rows(Timeline.load(job.input("timeline")))
    )
    overlay = Overlay.read(*map(job.optional_input, ("track", "poses", "events")))
    write_overlay(video, overlay, job.output("overlay"), job.threads, with_sound=False)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
