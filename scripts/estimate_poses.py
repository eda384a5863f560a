"""Write the players' poses in one piece of a clip, and their clothes' colours, by which they are told apart."""

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.likely_hits import need_of
from rallyflow.players.estimate import pose_piece
from rallyflow.players.files import write_poses
from rallyflow.players.joining import write_line_ups
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import Piece
from rallyflow.video.play import Play
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = reopen_video(job.input("video"), job.input("probe")), Timeline.load(job.input("timeline"))
    cameras = CourtCameras.load(job.input("cameras"))
    track = job.read_optional("track", BallTrack.load)
    need = None if track is None else need_of(track, Play.load(job.input("play")))
    piece, weights = Piece(*job.params.piece), job.input("weights").parent
    poses, line_ups = pose_piece(video, timeline, piece, weights, job.threads, cameras, need)
    write_poses(poses, job.output("poses"))
    write_line_ups(line_ups, job.output("line_ups"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
