"""Write the tables that score the event detectors against the annotations, and compare them."""

from rallyflow.evaluation import scores
from rallyflow.evaluation.files import read_matches
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def main(job: Job) -> None:
    tags, seed = job.params.settings["ignore_tags"], job.params.seed
    results = [
        scores.Result(row["system"], row["clip"], read_matches(path), row["split"], row["camera"])
        for row, path in zip(job.params.results, job.inputs("matches"), strict=True)
    ]
    scores.warn_of_thin_evidence(results)
    write_table(job.output("scores"), scores.SCORE_COLUMNS, scores.scores(results, tags, seed))
    write_table(job.output("scores_raw"), scores.SCORE_COLUMNS, scores.scores(results, (), seed))
    write_table(job.output("confusions"), scores.CONFUSION_COLUMNS, scores.confusions(results, tags))
    write_table(job.output("offsets"), scores.OFFSET_COLUMNS, scores.offsets(results, tags))
    write_table(job.output("sweep"), scores.SWEEP_COLUMNS, scores.sweep(results, tags))
    write_table(job.output("differences"), scores.DIFFERENCE_COLUMNS, scores.differences(results, tags, seed))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
