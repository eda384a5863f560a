"""Write the track through a clip's ball detections."""

from rallyflow.ball.checks import check_coverage, check_frame, cut_track, detections_on_timeline
from rallyflow.ball.files import read_detections, write_track
from rallyflow.ball.margins import add_detection_margins, write_track_margins
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.study.cells import frame_facts, span_of
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline, with_margins


def main(job: Job) -> None:
    facts = frame_facts(job.optional_input("probe"), job.params.stated)
    start, end = span_of(job.params.span)
    detections = read_detections(job.input("detections"), **facts)
    if margins := job.optional_input("margins"):
        detections = add_detection_margins(detections, margins)
    if timeline := job.optional_input("timeline"):
        detections = detections_on_timeline(detections, Timeline.load(timeline, margins=True), end)
    settings = TrackingSettings(**job.params.settings)
    whole = track_ball(detections, settings)
    track = cut_track(whole, start, end)
    check_frame(track, **facts)
    check_coverage(track, settings.min_coverage)
    write_track(track, job.output("track"))
    write_track_margins(whole.between(*with_margins(start, end)), track, job.output("margins"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
