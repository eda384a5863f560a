"""Write a user's track in our format."""

from rallyflow.ball.checks import check_coverage, check_frame, cut_track
from rallyflow.ball.files import read_track, write_track
from rallyflow.study.inputs import frame_facts, span_of
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    facts = frame_facts(job.optional_input("probe"), job.params.stated)
    track = cut_track(read_track(job.input("track"), **facts), *span_of(job.params.span))
    check_frame(track, **facts)
    check_coverage(track, job.params.settings["min_coverage"])
    write_track(track, job.output("track"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
