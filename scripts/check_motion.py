"""Write a motion's plausibility verdict by the checks alone, with no simulation, and its 3D view."""

from rallyflow.files import write_json
from rallyflow.motion.accuracy import pose_errors
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.physics.screening import screen
from rallyflow.report.body_view import write_view
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    motion = Motion.load(job.input("motion"))
    ground = find_ground(motion)
    metrics = screen(motion, ground)
    if truth := job.read_optional("truth", Motion.load):
        metrics |= pose_errors(motion, truth, job.optional_input("cameras"))
    write_json(job.output("metrics"), metrics)
    write_view(job.output("view"), motion, ground)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
