"""Write a user's poses in our format, with the times of the clip's video where it has one."""

from rallyflow.players.files import import_poses, write_poses
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    poses = import_poses(job.input("poses"), job.read_optional("timeline", Timeline.load))
    write_poses(poses, job.output("poses"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
