"""Write the timeline and the ball detections of one piece of a clip, from one pass over it."""

from rallyflow.ball.detect import detect_in_piece
from rallyflow.ball.pieces import save_piece
from rallyflow.ball.settings import DetectionSettings
from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run
from rallyflow.video.onsets import Onsets
from rallyflow.video.pieces import Piece
from rallyflow.video.reader import reopen_video


def main(job: Job) -> None:
    video = reopen_video(job.input("video"), job.input("probe"), *span_of(job.params.span))
    settings = DetectionSettings(**job.params.settings, weights=(path := job.optional_input("weights")) and str(path))
    timeline, found = detect_in_piece(video, Piece(*job.params.piece), settings, Onsets.load(job.input("onsets")))
    timeline.save(job.output("timeline"))
    save_piece(found, job.output("detections"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
