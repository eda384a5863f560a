"""Write another detector's events in our format."""

from rallyflow.events.formats import parse_events
from rallyflow.events.writing import write_events
from rallyflow.study.extent import extent_of
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    extent = extent_of(job.optional_input("track"), job.optional_input("probe"), job.params.clip)
    predictions = parse_events(job.input("predictions"), job.params.clip["names"])
    write_events(extent.events_of(predictions, extent.clock_for(predictions)), job.output("events"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
