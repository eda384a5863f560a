"""Fail, for the rows of the sheets that were left out."""

from rallyflow.errors import InputError
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    raise InputError("\n".join(job.params.faults))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
