"""Write a user's poses in our format."""

from rallyflow.players.files import read_poses, write_poses
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    write_poses(read_poses(job.input("poses")), job.output("poses"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
