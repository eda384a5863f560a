"""Write the track through a clip's ball detections."""

from rallyflow.ball.checks import check_coverage, check_frame, cut_track, detections_on_timeline
from rallyflow.ball.files import read_detections, write_track
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.study.cells import frame_facts, span_of
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    facts = frame_facts(job.optional_input("probe"), job.params.stated)
    start, end = span_of(job.params.span)
    detections = read_detections(job.input("detections"), **facts)
    if timeline := job.optional_input("timeline"):
        detections = detections_on_timeline(detections, Timeline.load(timeline), end)
    settings = TrackingSettings(**job.params.settings)
    track = cut_track(track_ball(detections, settings), start, end)
    check_frame(track, **facts)
    check_coverage(track, settings.min_coverage)
    write_track(track, job.output("track"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
