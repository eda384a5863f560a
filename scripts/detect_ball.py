"""Write a video's ball detections."""

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.files import write_detections
from rallyflow.ball.settings import DetectionSettings
from rallyflow.study.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    timeline = Timeline.load(job.input("timeline"))
    settings = DetectionSettings(**job.params.settings)
    detections = detect_ball(video, timeline, settings, job.threads, job.params.device)
    write_detections(detections, job.output("detections"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
