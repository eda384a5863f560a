"""Write a clip's rallies, by each system."""

from rallyflow.ball.files import read_track
from rallyflow.events.reading import read_events
from rallyflow.shots.rallies import COLUMNS, rally_rows
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def main(job: Job) -> None:
    track = job.read_optional("track", read_track)
    rows = (
        {"system": system} | row
        for system, path in zip(job.params.systems, job.inputs("events"), strict=True)
        for row in rally_rows(read_events(path), track.cuts if track else ())
    )
    write_table(job.output("rallies"), ("system", *COLUMNS), rows)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
