"""Write the demo's video and its true events."""

from rallyflow.events.writing import write_events
from rallyflow.study.job import Job, run
from rallyflow.synthetic.film import film_demo


def main(job: Job) -> None:
    write_events(film_demo(job.output("video"), seed=0), job.output("annotations"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
