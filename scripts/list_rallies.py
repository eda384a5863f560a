"""Write a clip's rallies, by each system and as corrected. Those of the first system are checked for a lost ball."""

from rallyflow.ball.track import BallTrack
from rallyflow.events.corrections import ANNOTATIONS
from rallyflow.events.rallies import COLUMNS, check_rally_coverage, rally_rows
from rallyflow.study.job import Job, run
from rallyflow.study.play import read_corrected, read_found
from rallyflow.tables import write_table


def main(job: Job) -> None:
    track, found = job.read_optional("track", BallTrack.load), read_found(job)
    rallies = [(system, rally_rows(events, track)) for system, events in found.items()]
    check_rally_coverage(rallies[0][1] if rallies else [], job.params.settings["min_rally_coverage"])
    if play := read_corrected(job, found):
        rallies.append((ANNOTATIONS, rally_rows(play.events, track)))
    rows = ({"system": system} | row for system, own in rallies for row in own)
    write_table(job.output("rallies"), ("system", *COLUMNS), rows)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
