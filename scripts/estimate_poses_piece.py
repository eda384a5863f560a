"""Write the poses of one piece of a clip, and who plays in it."""

import warnings

from rallyflow.ball.margins import read_detection_rows
from rallyflow.ball.tracking import ball_in_play
from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import RallyflowWarning
from rallyflow.players.estimate import pose_players
from rallyflow.players.joining import OVERLAP_S, write_piece
from rallyflow.players.schedule import Schedule
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    timeline, piece = Timeline.load(job.input("timeline")), Piece(*job.params.piece)
    read = piece.rows(timeline, OVERLAP_S)
    video, cameras = open_video(job.input("video")).over(read), CourtCameras.load(job.input("cameras"))
    ball = ball_in_play(read_detection_rows(paths, read)) if (paths := job.inputs("detections")) else None
    with warnings.catch_warnings(action="ignore", category=RallyflowWarning):  # The whole clip is judged when joined.
        poses, line_ups = pose_players(video, Schedule(read, ball), job.input("model").parent, job.threads, cameras)
    write_piece(poses, line_ups, piece.rows(timeline), job.output("poses"), job.output("line_ups"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
