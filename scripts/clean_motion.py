"""Write a 3D motion cleaned for the physics simulation."""

from rallyflow.motion.cleaning import clean_motion
from rallyflow.motion.motion import Motion
from rallyflow.motion.settings import CleaningSettings
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    clean_motion(Motion.load(job.input("motion")), CleaningSettings(**job.params.settings)).save(job.output("clean"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
