"""Write a user's pose file as a motion."""

from rallyflow.motion.reading import read_motion
from rallyflow.sheets.cells import declared_motion
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    read_motion(job.input("path"), **declared_motion(job.params.declared)).save(job.output("motion"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
