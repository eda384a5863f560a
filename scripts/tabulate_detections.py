"""Write the table of the ball detections in a clip's span."""

from rallyflow.ball.files import write_detections
from rallyflow.ball.pieces import load_detections
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    write_detections(load_detections(job.inputs("pieces"), Timeline.load(job.input("timeline"))), job.output("table"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
