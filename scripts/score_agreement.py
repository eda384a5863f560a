"""Write the table of how well two annotators' bounces and hits agree."""

from rallyflow.evaluation.agreement import AGREEMENT_COLUMNS, agreement
from rallyflow.evaluation.files import read_matches
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def main(job: Job) -> None:
    clips = dict(zip(job.params.clips, map(read_matches, job.inputs("matches")), strict=True))
    write_table(job.output("agreement"), AGREEMENT_COLUMNS, agreement(clips, job.params.settings["ignore_tags"]))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
