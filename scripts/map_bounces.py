"""Write where a clip's bounces fell, by each system."""

from collections.abc import Iterator
from typing import Any

from rallyflow.ball.files import read_track
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.flight.fitting import fit_flights
from rallyflow.events.writing import read_written_events
from rallyflow.players.files import read_poses
from rallyflow.shots.bounces import COLUMNS, map_bounces
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def rows(job: Job) -> Iterator[dict[str, Any]]:
    """The ball flew only once, so the flights of the first system's hits place every system's bounces."""
    track, poses = job.read_optional("track", read_track), job.read_optional("poses", read_poses)
    found, settings = list(map(read_written_events, job.inputs("events"))), CourtSettings(**job.params.settings)
    if found and (cameras := job.read_optional("cameras", CourtCameras.load)):
        flights = fit_flights(found[0], track, cameras, poses, settings).values() if track else ()
        for system, events in zip(job.params.systems, found, strict=True):
            yield from ({"system": system} | row for row in map_bounces(events, track, cameras, flights, settings))


def main(job: Job) -> None:
    write_table(job.output("bounces"), ("system", *COLUMNS), rows(job))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
