"""Write the poses of a video's players."""

from rallyflow.ball.files import read_detections
from rallyflow.ball.tracking import ball_in_play
from rallyflow.court.cameras import CourtCameras
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.files import write_poses
from rallyflow.players.settings import PlayerSettings
from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    timeline, settings = Timeline.load(job.input("timeline")), PlayerSettings(**job.params.settings)
    cameras = CourtCameras.load(job.input("cameras"))
    ball = ball_in_play(read_detections(path)) if (path := job.optional_input("detections")) else None
    poses = estimate_poses(video, timeline, job.input("model").parent, settings, job.threads, cameras, ball)
    write_poses(poses, job.output("poses"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
