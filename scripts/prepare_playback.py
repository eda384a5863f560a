"""Write what the report draws over a clip's video, and whether browsers can play that video."""

from rallyflow.files import write_json
from rallyflow.report.drawing import Drawing
from rallyflow.report.frame_times import read_clock
from rallyflow.report.playback import plays_anywhere
from rallyflow.study.job import Job, run
from rallyflow.video.reader import reopen_video


def main(job: Job) -> None:
    video = reopen_video(job.input("video"), job.input("probe"))
    write_json(job.output("playback"), {"plays_anywhere": plays_anywhere(video)})
    clock = read_clock(job.input("timeline"))
    drawing = Drawing.load(*map(job.optional_input, ("track", "poses", "cameras")))
    drawing.write_script(range(clock.first_frame, clock.first_frame + len(clock.stamps)), job.output("drawing"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
