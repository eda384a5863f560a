"""Write the reference that the simulated body follows."""

from rallyflow.motion.motion import Motion
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    retarget(Motion.load(job.input("clean")), PhysicsSettings(**job.params.settings)).save(job.output("reference"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
