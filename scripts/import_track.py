"""Write a user's track in our format."""

from rallyflow.ball.files import read_track, write_track
from rallyflow.study.inputs import cut_track, frame_facts
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    track = read_track(job.input("track"), **frame_facts(job.optional_input("probe"), job.params.stated))
    write_track(cut_track(track, job.params.span), job.output("track"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
