"""Write the precision, recall and F1 of the ball tracks."""

from rallyflow.ball.files import read_ball_labels
from rallyflow.ball.track import BallTrack
from rallyflow.evaluation.tracks import COLUMNS, track_scores
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def main(job: Job) -> None:
    tracks, labels = map(BallTrack.load, job.inputs("tracks")), map(read_ball_labels, job.inputs("labels"))
    write_table(job.output("ball_scores"), COLUMNS, track_scores(zip(job.params.clips, tracks, labels, strict=True)))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
