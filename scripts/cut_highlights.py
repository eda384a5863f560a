"""Write the video of a clip's points and rallies."""

from rallyflow.report.highlights import WHOLE_SIZE, write_plays
from rallyflow.report.plays import list_plays, teams_of
from rallyflow.study.job import Job, run
from rallyflow.study.match import read_match
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    video, timeline = reopen_video(job.input("video"), job.input("probe")), Timeline.load(job.input("timeline"))
    match = read_match(job)
    write_plays(video, timeline, list_plays(match), teams_of(match), job.output("highlights"), WHOLE_SIZE, job.threads)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
