"""Write the charts that the report draws of a motion's physics simulation."""

from rallyflow.physics.charts import write_charts
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    reference, simulation = Reference.load(job.input("reference")), Simulation.load(job.input("simulation"))
    write_charts(reference, simulation, PhysicsSettings(**job.params.settings), job.output("charts"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
