"""Write a video's ball detections."""

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.margins import write_detections_and_margins
from rallyflow.ball.settings import DetectionSettings
from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    span, wide = (Timeline.load(job.input("timeline"), margins=margins) for margins in (False, True))
    settings = DetectionSettings(**job.params.settings)
    detections = detect_ball(video.over(wide), wide, settings, job.threads, job.params.device)
    write_detections_and_margins(detections, span, job.output("detections"), job.output("margins"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
