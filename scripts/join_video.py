"""Join the encoded pieces of a clip's video, such as its overlay. With `shots`, they hold the rallies alone."""

from rallyflow.report.cutting import Cut
from rallyflow.report.excerpts import choose_excerpts
from rallyflow.shots.files import read_shots
from rallyflow.study.job import Job, run
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = reopen_video(job.input("video"), job.input("probe")), Timeline.load(job.input("timeline"))
    excerpts = choose_excerpts(timeline, job.read_optional("shots", read_shots))
    Cut(video, timeline, excerpts).join(job.inputs("pieces"), job.output("video"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
