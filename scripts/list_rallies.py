"""Write the table of a clip's rallies, by each event detector. Warn of those in which the ball was often lost."""

from rallyflow.ball.track import BallTrack
from rallyflow.events.corrections import ANNOTATIONS
from rallyflow.events.rallies import COLUMNS, check_rally_coverage, describe_rallies, rally_rows
from rallyflow.match.tables import found_in, played_rallies
from rallyflow.study.job import Job, run
from rallyflow.study.match import read_match
from rallyflow.study.play import read_corrected, read_found
from rallyflow.tables import write_table


def main(job: Job) -> None:
    track, found, match = job.read_optional("track", BallTrack.load), read_found(job), read_match(job)
    play = read_corrected(job, found)
    accounts = found | ({ANNOTATIONS: play.events} if play else {})
    if match.has_court:
        played, shown = played_rallies(match), ANNOTATIONS if play else next(iter(found), None)
        rallies = {
            system: describe_rallies(played if system == shown else found_in(played, events), track)
            for system, events in accounts.items()
        }
    else:
        rallies = {system: rally_rows(events, track) for system, events in accounts.items()}
    check_rally_coverage(rallies[next(iter(found))] if found else [], job.params.settings["min_rally_coverage"])
    rows = ({"system": system} | row for system, own in rallies.items() for row in own)
    write_table(job.output("rallies"), ("system", *COLUMNS), rows)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
