"""Write a video's ball candidates."""

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.files import write_detections
from rallyflow.ball.settings import DetectionSettings
from rallyflow.study.inputs import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.reader import open_video


def main(job: Job) -> None:
    video = open_video(job.input("video"), *span_of(job.params.span))
    detections = detect_ball(video, DetectionSettings(**job.params.settings), job.threads)
    write_detections(detections, job.output("detections"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
