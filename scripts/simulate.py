"""Write the best simulation of a reference."""

from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    reference, settings = Reference.load(job.input("reference")), PhysicsSettings(**job.params.settings)
    optimise(reference, settings, job.params.seed, job.threads, job.scratch).save(job.output("simulation"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
