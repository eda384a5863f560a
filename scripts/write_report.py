"""Write the report."""

from rallyflow.report.contents import Contents
from rallyflow.report.page import write_page
from rallyflow.report.results import read_warnings
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    contents = Contents(**job.params.contents)
    for part in (contents, *contents.clips, *contents.motions):
        part.warnings = read_warnings(part.warnings)
    write_page(contents, job.output("page"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
