"""Write a clip's events from other systems': the first one's bounces and the last one's hits."""

from rallyflow.detectors.notes import repeat_warnings
from rallyflow.events.files import read_events
from rallyflow.events.systems.fused import fuse
from rallyflow.events.writing import write_events
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    repeat_warnings(job.inputs("earlier_warnings"))
    parts = job.inputs("parts")
    rest = read_events(parts[-1])
    write_events(fuse(read_events(parts[0], rest.fps), rest), job.output("events"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
