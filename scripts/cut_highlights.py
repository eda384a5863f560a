"""Write the video of a clip's rallies."""

from rallyflow.report.highlights import write_highlights
from rallyflow.shots.files import read_shots
from rallyflow.study.job import Job, run
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = reopen_video(job.input("video"), job.input("probe")), Timeline.load(job.input("timeline"))
    write_highlights(video, timeline, read_shots(job.input("shots")), job.output("highlights"), job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
