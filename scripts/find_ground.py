"""Write a motion's floor, any treadmill's belt, and the feet's contacts with the ground."""

from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    find_ground(Motion.load(job.input("motion"))).save(job.output("ground"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
