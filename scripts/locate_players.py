"""Write the table of where a clip's players stood on the court, in metres."""

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.match.points import Match
from rallyflow.players.files import read_written_poses
from rallyflow.shots.positions import COLUMNS, player_positions
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    span = job.read_optional("timeline", Timeline.load) or BallTrack.load(job.input("track"))
    poses, cameras = read_written_poses(job.input("poses")), CourtCameras.load(job.input("cameras"))
    rows = player_positions(poses, cameras, span.frames, span.time, Match.load(job.input("match")).name)
    write_table(job.output("positions"), COLUMNS, rows)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
