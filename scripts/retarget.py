"""Retarget a motion to the simulated body, and write the reference that the simulation follows."""

from rallyflow.motion.ground import Ground
from rallyflow.motion.motion import Motion
from rallyflow.physics.retarget import retarget
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    clean, ground = Motion.load(job.input("clean")), Ground.load(job.input("ground"))
    retarget(clean, ground, PhysicsSettings(**job.params.settings)).save(job.output("reference"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
