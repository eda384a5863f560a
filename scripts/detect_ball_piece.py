"""Write the ball detections of one piece of a clip."""

import numpy as np

from rallyflow.ball.detect import OVERLAP_S, detect_ball
from rallyflow.ball.margins import write_detection_rows
from rallyflow.ball.settings import DetectionSettings
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    timeline, piece = Timeline.load(job.input("timeline"), margins=True), Piece(*job.params.piece)
    video = open_video(job.input("video")).over(piece.rows(timeline, OVERLAP_S))
    detections = detect_ball(video, timeline, DetectionSettings(**job.params.settings), job.threads, job.params.device)
    write_detection_rows(detections, np.isin(detections.frame, piece.rows(timeline).frames), job.output("detections"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
