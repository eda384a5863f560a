"""Join the encoded pieces of a clip's video, such as its overlay. With `match`, they hold the rallies alone."""

from rallyflow.report.cutting import Cut
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.report.plays import list_plays
from rallyflow.study.job import Job, run
from rallyflow.study.match import read_match
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = reopen_video(job.input("video"), job.input("probe")), Timeline.load(job.input("timeline"))
    excerpts = choose_excerpts(timeline, list_plays(read_match(job)) if job.optional_input("match") else None)
    Cut(video, timeline, excerpts).join(job.inputs("pieces"), job.output("video"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
