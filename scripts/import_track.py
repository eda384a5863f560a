"""Write a user's track in our format."""

from rallyflow.ball.coverage import check_coverage
from rallyflow.ball.files import read_track, write_track
from rallyflow.study.inputs import cut_track, frame_facts
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    track = read_track(job.input("track"), **frame_facts(job.optional_input("probe"), job.params.stated))
    track = cut_track(track, job.params.span)
    check_coverage(track, job.params.settings["min_coverage"])
    write_track(track, job.output("track"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
