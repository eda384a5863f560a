"""Write a clip's overlay from its pieces."""

from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import reopen_video
from rallyflow.video.sound import span_sound
from rallyflow.video.timeline import Timeline
from rallyflow.video.writer import join_videos


def main(job: Job) -> None:
    video, timeline = (
        reopen_video(job.input("video"), job.input("probe"), *span_of(job.params.span)),
        Timeline.load(job.input("timeline")),
    )
    paths = job.inputs("pieces")
    starts = [max(Piece(number, len(paths)).rows(timeline).time[0] - video.start, 0) for number in range(len(paths))]
    join_videos(job.output("overlay"), dict(zip(paths, starts, strict=True)), span_sound(video))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
