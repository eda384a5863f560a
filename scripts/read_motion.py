"""Write a user's file of 3D poses as a motion in our format."""

from pathlib import Path

from rallyflow.motion.reading import read_motion
from rallyflow.sheets.cells import declared_motion
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    model = job.params.smpl_model and Path(job.params.smpl_model)
    read_motion(job.input("path"), **declared_motion(job.params.declared), smpl_model=model).save(job.output("motion"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
