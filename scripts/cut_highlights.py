"""Write the video of a clip's rallies."""

from rallyflow.report.highlights import choose_excerpts, write_highlights
from rallyflow.shots.files import read_shots
from rallyflow.study.job import Job, run
from rallyflow.video.reader import reopen_video
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    timeline = Timeline.load(job.input("timeline"))
    excerpts = choose_excerpts(read_shots(job.input("shots")), timeline)
    write_highlights(
        reopen_video(job.input("video"), job.input("probe"), timeline.time[0]),
        excerpts,
        job.output("highlights"),
        job.threads,
    )


if __name__ == "__main__":
    run(main, globals()["snakemake"])
