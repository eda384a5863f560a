"""Write where a clip's bounces fell, by each system and as corrected."""

from collections.abc import Iterator
from typing import Any

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import ANNOTATIONS
from rallyflow.events.flight.flights import Flights
from rallyflow.shots.bounces import COLUMNS, map_bounces
from rallyflow.study.job import Job, run
from rallyflow.study.play import read_corrected, read_found
from rallyflow.tables import write_table


def rows(job: Job, cameras: CourtCameras) -> Iterator[dict[str, Any]]:
    """The ball flew only once, so the flights of the first system's hits place every system's bounces."""
    track, found = job.read_optional("track", BallTrack.load), read_found(job)
    flights, corrected = (job.read_optional(name, Flights.load) or Flights() for name in ("flights", "corrected"))
    settings = CourtSettings(**job.params.settings)
    for system, events in found.items():
        for row in map_bounces(events, track, cameras, flights, settings):
            yield row | {"system": system, "source": system}
    if play := read_corrected(job, found):
        for row in map_bounces(play.events, track, cameras, corrected, settings):
            yield row | {"system": ANNOTATIONS, "source": play.sources[row["frame"], "B"]}


def main(job: Job) -> None:
    cameras = job.read_optional("cameras", CourtCameras.load)
    write_table(job.output("bounces"), ("system", *COLUMNS, "source"), rows(job, cameras) if cameras else ())


if __name__ == "__main__":
    run(main, globals()["snakemake"])
