"""Write a clip's table of shots."""

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import choose_events
from rallyflow.events.flight.flights import Flights
from rallyflow.players.files import read_written_poses
from rallyflow.shots.files import write_shots
from rallyflow.shots.table import list_shots
from rallyflow.study.job import Job, run
from rallyflow.study.play import read_corrected, read_found


def main(job: Job) -> None:
    track, poses = job.read_optional("track", BallTrack.load), job.read_optional("poses", read_written_poses)
    cameras, settings = job.read_optional("cameras", CourtCameras.load), CourtSettings(**job.params.settings)
    found, flights = read_found(job), job.read_optional("flights", Flights.load) or Flights()
    play = read_corrected(job, found) or next((choose_events(*first) for first in found.items()), None)
    write_shots(list_shots(play, track, cameras, poses, flights, settings) if play else [], job.output("shots"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
