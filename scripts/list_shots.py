"""Work out a clip's points, score and shots from its bounces and hits, and write them."""

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.errors import warn
from rallyflow.events.flight.flights import Flights
from rallyflow.match.decoding import decode_match
from rallyflow.match.gathering import gather_evidence
from rallyflow.match.points import COLUMNS
from rallyflow.players.files import read_written_poses
from rallyflow.shots.files import write_shots
from rallyflow.study.job import Job, run
from rallyflow.study.play import read_found, read_play
from rallyflow.tables import write_table


def main(job: Job) -> None:
    track, poses = job.read_optional("track", BallTrack.load), job.read_optional("poses", read_written_poses)
    cameras, settings = job.read_optional("cameras", CourtCameras.load), CourtSettings(**job.params.settings)
    play, flights = read_play(job, read_found(job)), job.read_optional("flights", Flights.load) or Flights()
    evidence = gather_evidence(play, track, cameras, poses, flights, settings)
    rules = job.params.rules | {"players": tuple(map(tuple, job.params.rules["players"] or ())) or None}
    match = decode_match(evidence, play.annotated, **rules)
    for warning in () if track is None else match.warnings:  # Annotations alone are only there to be scored.
        warn(warning)
    evidence.save(job.output("evidence"))
    match.save(job.output("match"))
    write_table(job.output("points"), COLUMNS, match.rows())
    write_shots(match.shots, job.output("shots"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
