"""Write a video of the physically simulated body over the reference motion that it follows."""

from rallyflow.physics.animation import animate
from rallyflow.physics.reference import Reference
from rallyflow.physics.simulation import Simulation
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    animate(Reference.load(job.input("reference")), Simulation.load(job.input("simulation")), job.output("animation"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
