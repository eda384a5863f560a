"""Write the pairing of a clip's annotated events with those of a detector or of a second annotator."""

from rallyflow.evaluation.files import write_matches
from rallyflow.evaluation.match_files import compare
from rallyflow.events.formats import parse_events
from rallyflow.study.extent import extent_of
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    settings = job.params.settings
    extent = extent_of(
        job.optional_input("track"), job.optional_input("probe"), job.params.clip, job.optional_input("timeline")
    )
    annotations = parse_events(job.input("annotations"), job.params.clip["names"])
    predictions = parse_events(job.input("predictions"), job.params.clip["names"])
    matches = compare(annotations, predictions, extent, settings["tolerance_s"], settings["ignore_tags"])
    write_matches(matches, settings["ignore_tags"], job.output("matches"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
