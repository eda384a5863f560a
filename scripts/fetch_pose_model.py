"""Put the pose model's weights into the study, downloading them if they are not cached."""

from rallyflow.players.weights import fetch_weights
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    fetch_weights(job.output("model").parent)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
