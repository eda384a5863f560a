"""Write the track through a clip's ball candidates."""

from rallyflow.ball.checks import check_coverage, cut_track
from rallyflow.ball.files import read_detections, write_track
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.study.inputs import frame_facts, span_of
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    detections = read_detections(job.input("detections"), **frame_facts(job.optional_input("probe"), job.params.stated))
    settings = TrackingSettings(**job.params.settings)
    track = cut_track(track_ball(detections, settings), *span_of(job.params.span))
    check_coverage(track, settings.min_coverage)
    write_track(track, job.output("track"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
