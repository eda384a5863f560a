"""Write the report."""

from rallyflow.report.contents import Contents
from rallyflow.report.page import write_page
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    write_page(Contents(**job.params.contents), job.output("page"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
