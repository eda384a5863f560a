"""Write where a clip's bounces fell, by each system and as corrected."""

from collections.abc import Iterator
from typing import Any

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import ANNOTATIONS
from rallyflow.events.event import Events
from rallyflow.events.flight.fitting import Flight, fit_flights
from rallyflow.players.files import read_poses
from rallyflow.shots.bounces import COLUMNS, map_bounces
from rallyflow.study.job import Job, run
from rallyflow.study.play import read_corrected, read_found
from rallyflow.tables import write_table


def rows(job: Job, cameras: CourtCameras) -> Iterator[dict[str, Any]]:
    """The ball flew only once, so the flights of the first system's hits place every system's bounces."""
    track, poses = job.read_optional("track", BallTrack.load), job.read_optional("poses", read_poses)
    found, settings = read_found(job), CourtSettings(**job.params.settings)

    def flights_of(events: Events | None) -> list[Flight]:
        return list(fit_flights(events, track, cameras, poses, settings).values()) if events and track else []

    flights = flights_of(next(iter(found.values()), None))
    for system, events in found.items():
        for row in map_bounces(events, track, cameras, flights, settings):
            yield row | {"system": system, "source": system}
    if play := read_corrected(job, found):
        for row in map_bounces(play.events, track, cameras, flights_of(play.events), settings):
            yield row | {"system": ANNOTATIONS, "source": play.sources[row["frame"], "B"]}


def main(job: Job) -> None:
    cameras = job.read_optional("cameras", CourtCameras.load)
    write_table(job.output("bounces"), ("system", *COLUMNS, "source"), rows(job, cameras) if cameras else ())


if __name__ == "__main__":
    run(main, globals()["snakemake"])
