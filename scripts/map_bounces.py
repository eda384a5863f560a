"""Write the table of where a clip's shots landed, and which of those bounces each other event detector found."""

from collections.abc import Iterator
from typing import Any

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.events.corrections import ANNOTATIONS, choose_events
from rallyflow.match.tables import bounce_rows
from rallyflow.shots.bounces import COLUMNS, bounces_of
from rallyflow.study.job import Job, run
from rallyflow.study.match import read_match
from rallyflow.study.play import read_corrected, read_found
from rallyflow.tables import write_table


def rows(job: Job, cameras: CourtCameras) -> Iterator[dict[str, Any]]:
    track, found, match = job.read_optional("track", BallTrack.load), read_found(job), read_match(job)
    play, pixel_error = read_corrected(job, found), job.params.settings["pixel_error"]
    for index, (system, events) in enumerate(found.items()):
        if match.shots and (play or index):
            yield from (row | {"system": system, "source": system} for row in bounces_of(match.shots, events.events))
        else:
            own = bounce_rows(match, choose_events(system, events), track, cameras, pixel_error)
            yield from (row | {"system": system} for row in own)
    if play:
        yield from (row | {"system": ANNOTATIONS} for row in bounce_rows(match, play, track, cameras, pixel_error))


def main(job: Job) -> None:
    cameras = job.read_optional("cameras", CourtCameras.load)
    has_court = cameras is not None and cameras.seen.any()
    write_table(job.output("bounces"), ("system", *COLUMNS, "source"), rows(job, cameras) if has_court else ())


if __name__ == "__main__":
    run(main, globals()["snakemake"])
