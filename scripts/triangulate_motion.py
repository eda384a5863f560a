"""Write the 3D motion that is triangulated, or lifted, from calibrated cameras' 2D keypoints."""

from pathlib import Path

from rallyflow.motion.calibrated import motion_from_views
from rallyflow.sheets.cells import declared_motion
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    files = job.input("views"), job.input("cameras"), job.optional_input("path")
    model = job.params.smpl_model and Path(job.params.smpl_model)
    motion = motion_from_views(*files, seed=job.params.seed, smpl_model=model, **declared_motion(job.params.declared))
    motion.save(job.output("motion"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
