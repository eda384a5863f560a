"""Write a user's track in our format."""

from rallyflow.ball.checks import check_coverage, check_frame, cut_track, track_on_timeline
from rallyflow.ball.files import read_track, write_track
from rallyflow.ball.margins import write_track_margins
from rallyflow.study.cells import frame_facts, span_of
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline, with_margins


def main(job: Job) -> None:
    facts = frame_facts(job.optional_input("probe"), job.params.stated)
    start, end = span_of(job.params.span)
    whole = read_track(job.input("track"), **facts)
    if timeline := job.optional_input("timeline"):
        whole = track_on_timeline(whole, Timeline.load(timeline, margins=True), end)
    track = cut_track(whole, start, end)
    check_frame(track, **facts)
    check_coverage(track, job.params.settings["min_coverage"])
    write_track(track, job.output("track"))
    write_track_margins(whole.between(*with_margins(start, end)), track, job.output("margins"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
