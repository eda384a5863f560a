"""Write a clip's video with the results drawn on it."""

from rallyflow.ball.files import read_track
from rallyflow.events.reading import read_events
from rallyflow.players.files import read_poses
from rallyflow.report.overlay import Overlay, write_overlay
from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    overlay = Overlay(
        job.read_optional("track", read_track),
        job.read_optional("poses", read_poses),
        job.read_optional("events", read_events),
    )
    write_overlay(
        open_video(job.input("video"), *span_of(job.params.span)), overlay, job.output("overlay"), job.threads
    )


if __name__ == "__main__":
    run(main, globals()["snakemake"])
