"""Write a study's report, as one HTML page."""

from rallyflow.report.contents import Contents, without_folders
from rallyflow.report.page import write_page
from rallyflow.study.job import Job, run
from rallyflow.study.provenance import recorded_warnings


def main(job: Job) -> None:
    contents = Contents(**job.params.contents)
    for part in contents.parts:
        part.warnings += recorded_warnings(part.results)
        if contents.is_shared:
            part.warnings = [without_folders(warning) for warning in part.warnings]
    annotated = (clip.name for clip in contents.clips if clip.is_annotated)
    write_page(contents, dict(zip(annotated, job.inputs("annotations"), strict=True)), job.output("page"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
