"""Write a motion's ground forces and joint torques."""

from rallyflow.physics.forces import write_forces
from rallyflow.physics.reference import Reference
from rallyflow.physics.simulation import Simulation
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    reference, simulation = Reference.load(job.input("reference")), Simulation.load(job.input("simulation"))
    write_forces(reference, simulation, job.params.cells["mass"], job.output("forces"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
