"""Write the bounces and hits that a user imported from another detector, in our events format."""

from rallyflow.ball.track import BallTrack
from rallyflow.events.formats import parse_events
from rallyflow.events.reading import fill_positions
from rallyflow.events.writing import write_events, write_events_table
from rallyflow.study.extent import extent_of
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    extent = extent_of(
        job.optional_input("track"), job.optional_input("probe"), job.params.clip, job.optional_input("timeline")
    )
    predictions = parse_events(job.input("predictions"), job.params.clip["names"])
    events = extent.events_of(predictions, extent.clock_for(predictions))
    if track := job.read_optional("track", BallTrack.load):
        events = fill_positions(events, track)
    write_events(events, job.output("events"))
    write_events_table(events, job.output("table"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
