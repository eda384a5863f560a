"""Write a simulated motion's plausibility verdict and its scores."""

from rallyflow.files import write_json
from rallyflow.motion.accuracy import corrected_errors, pose_errors
from rallyflow.motion.ground import Ground
from rallyflow.motion.motion import Motion
from rallyflow.physics.assessment import assess
from rallyflow.physics.reference import Reference
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.physics.simulation import Simulation
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    reference, simulation = Reference.load(job.input("reference")), Simulation.load(job.input("simulation"))
    settings = PhysicsSettings(**job.params.settings)
    motion, ground = Motion.load(job.input("motion")), Ground.load(job.input("ground"))
    metrics = assess(motion, ground, reference, simulation, settings, job.read_optional("clean_truth", Motion.load))
    if truth := job.read_optional("truth", Motion.load):
        cameras = job.optional_input("cameras")
        metrics |= pose_errors(motion, truth, cameras) | corrected_errors(simulation.motion, motion, truth, cameras)
    write_json(job.output("metrics"), metrics)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
