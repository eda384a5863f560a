"""Search for the simulation that best follows a motion's reference, and write it."""

from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.trajectory_optimisation import optimise, optimise_together
from rallyflow.study.job import Job, run


def search_together(jobs: list[Job]) -> None:
    """Search a batch's motions in step. `main` then finds each one's windows finished, in its scratch folder."""
    first, references = jobs[0], [Reference.load(job.input("reference")) for job in jobs]
    settings, folders = PhysicsSettings(**first.params.settings), [job.scratch for job in jobs]
    optimise_together(references, settings, first.params.seed, first.threads, folders, first.params.device)


def main(job: Job) -> None:
    reference, settings = Reference.load(job.input("reference")), PhysicsSettings(**job.params.settings)
    simulation = optimise(reference, settings, job.params.seed, job.threads, job.scratch, job.params.device)
    simulation.save(job.output("simulation"))


if __name__ == "__main__":
    is_warp = globals()["snakemake"].params.tasks[0].params["settings"]["simulator"] == "warp"
    run(main, globals()["snakemake"], prepare=search_together if is_warp else None)
