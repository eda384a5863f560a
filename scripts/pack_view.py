"""Write what the report's 3D view draws of a motion and its simulation."""

from rallyflow.geometry.vectors import unit
from rallyflow.motion.ground import Ground
from rallyflow.motion.motion import Motion
from rallyflow.physics.reference import Reference
from rallyflow.physics.simulation import Simulation
from rallyflow.report.body_view import write_view
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    motion, ground = Motion.load(job.input("motion")), Ground.load(job.input("ground"))
    reference, simulation = Reference.load(job.input("reference")), Simulation.load(job.input("simulation"))
    forces = simulation.forces @ unit(reference.to_source[:, :3]).T
    write_view(job.output("view"), motion, ground, simulation.motion, forces)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
