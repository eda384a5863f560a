"""Write the ball detections of one piece of a clip."""

from rallyflow.ball.detect import detect_in_piece
from rallyflow.ball.pieces import save_piece
from rallyflow.ball.settings import DetectionSettings
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = (
        reopen_video(job.input("video"), job.input("probe")),
        Timeline.load(job.input("timeline"), margins=True),
    )
    settings = DetectionSettings(**job.params.settings, weights=(path := job.optional_input("weights")) and str(path))
    found = detect_in_piece(video, timeline, Piece(*job.params.piece), settings, job.threads, job.params.device)
    save_piece(found, job.output("detections"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
