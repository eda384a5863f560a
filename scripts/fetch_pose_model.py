"""Put the pose model into the study."""

from rallyflow.players.weights import fetch_weights
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    fetch_weights(job.output("model").parent)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
