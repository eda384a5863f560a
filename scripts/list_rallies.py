"""Write a clip's rallies, by each system. Those of the first are checked for a lost ball."""

from rallyflow.ball.files import read_track
from rallyflow.events.rallies import COLUMNS, check_rally_coverage, rally_rows
from rallyflow.events.reading import read_events
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def main(job: Job) -> None:
    track = job.read_optional("track", read_track)
    rallies = [rally_rows(read_events(path), track) for path in job.inputs("events")]
    check_rally_coverage(next(iter(rallies), []), job.params.settings["min_rally_coverage"])
    rows = ({"system": system} | row for system, own in zip(job.params.systems, rallies, strict=True) for row in own)
    write_table(job.output("rallies"), ("system", *COLUMNS), rows)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
