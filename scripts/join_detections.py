"""Write a long clip's ball detections from those of its pieces."""

from rallyflow.ball.margins import read_detection_rows, write_detections_and_margins
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    span, wide = (Timeline.load(job.input("timeline"), margins=margins) for margins in (False, True))
    detections = read_detection_rows(job.inputs("pieces"), wide)
    write_detections_and_margins(detections, span, job.output("detections"), job.output("margins"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
