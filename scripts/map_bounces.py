"""Write where a clip's bounces fell, by each system."""

from rallyflow.ball.files import read_track
from rallyflow.court.settings import CourtSettings
from rallyflow.events.reading import read_events
from rallyflow.shots.bounces import COLUMNS, map_bounces
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def main(job: Job) -> None:
    track, settings = read_track(job.input("track")), CourtSettings(**job.params.settings)
    rows = (
        {"system": system} | row
        for system, path in zip(job.params.systems, job.inputs("events"), strict=True)
        for row in map_bounces(read_events(path), track, job.params.clip["court"], settings)
    )
    write_table(job.output("bounces"), ("system", *COLUMNS), rows)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
