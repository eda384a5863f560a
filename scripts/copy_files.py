"""Copy each of the job's input files that the param `names` lists to the output of the same name."""

import shutil

from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    for name in job.params.names:
        shutil.copyfile(job.input(name), job.output(name))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
