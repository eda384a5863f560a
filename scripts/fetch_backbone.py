"""Write an event spotter's checkpoint whose backbone has its downloaded weights, and whose other layers are new."""

import torch

from rallyflow.events.systems.spotter import Design
from rallyflow.events.systems.spotter.network import Spotter, save_spotter
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    torch.manual_seed(job.params.seed)
    save_spotter(Spotter(Design(**job.params.design), download=True), job.output("checkpoint"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
