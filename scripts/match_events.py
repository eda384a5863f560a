"""Write the matches between a clip's annotations and another file of its events."""

from rallyflow.evaluation.comparison import compare
from rallyflow.evaluation.files import write_matches
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.formats import parse_events
from rallyflow.study.extent import extent_of
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    settings = MatchSettings(**job.params.settings)
    extent = extent_of(job.optional_input("track"), job.optional_input("probe"), job.params.clip)
    annotations, predictions = (
        parse_events(job.input(name), job.params.clip["names"]) for name in ("annotations", "predictions")
    )
    matches = compare(annotations, predictions, extent, settings.tolerance_s)
    write_matches(matches, settings.ignore_tags, job.output("matches"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
