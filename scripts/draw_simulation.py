"""Write the plot that diagnoses a motion's physics simulation against its reference."""

from rallyflow.physics.diagnosis_plot import draw_diagnosis
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    reference, simulation = Reference.load(job.input("reference")), Simulation.load(job.input("simulation"))
    settings = PhysicsSettings(**job.params.settings)
    draw_diagnosis(reference, simulation, settings, job.output("diagnosis"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
