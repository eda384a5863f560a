"""Write the best simulation of a reference."""

import shutil

from rallyflow.physics.optimise import optimise
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    reference, settings = Reference.load(job.input("reference")), PhysicsSettings(**job.params.settings)
    # Not an output, since Snakemake removes a killed job's outputs and the next run resumes from these.
    checkpoints = job.output("simulation").with_name("checkpoints")
    optimise(reference, settings, job.params.seed, job.threads, checkpoints).save(job.output("simulation"))
    shutil.rmtree(checkpoints, ignore_errors=True)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
