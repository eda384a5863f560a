"""Write the ball's 3D flight after each hit of a clip: by the first event detector, or as the user corrected it."""

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.flight.fitting import fit_play
from rallyflow.events.flight.flights import Flights
from rallyflow.players.files import read_written_poses
from rallyflow.study.job import Job, run
from rallyflow.study.play import read_found, read_play


def main(job: Job) -> None:
    track, cameras = BallTrack.load(job.input("track")), CourtCameras.load(job.input("cameras"))
    boxes = job.read_optional("poses", lambda path: read_written_poses(path, keypoints=False))
    play, known = read_play(job, read_found(job)), job.read_optional("known", Flights.load)
    flights = fit_play(play, track, cameras, boxes, CourtSettings(**job.params.settings), known)
    flights.save(job.output("flights"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
