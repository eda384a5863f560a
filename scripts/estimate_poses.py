"""Write the poses of a video's players."""

from rallyflow.players.estimate import estimate_poses
from rallyflow.players.files import write_poses
from rallyflow.players.settings import PlayerSettings
from rallyflow.study.inputs import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    poses = estimate_poses(video, job.input("model").parent, PlayerSettings(**job.params.settings), job.threads)
    write_poses(poses, job.output("poses"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
