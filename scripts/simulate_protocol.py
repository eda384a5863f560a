"""Write a motion's scores for the table of methods."""

from rallyflow.comparison.protocol import protocol_scores
from rallyflow.files import write_json
from rallyflow.motion.motion import Motion
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    motion, settings = Motion.load(job.input("motion")), PhysicsSettings(**job.params.settings)
    write_json(job.output("scores"), protocol_scores(motion, settings, job.params.seed, job.threads, job.scratch))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
