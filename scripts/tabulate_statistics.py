"""Write each player's statistics, by clip and set and over the study."""

from collections.abc import Iterator

from rallyflow.match.points import Match
from rallyflow.match.statistics import COLUMNS, statistics_rows
from rallyflow.shots.files import read_shots
from rallyflow.shots.positions import Position, read_positions
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def clips(job: Job) -> Iterator[tuple[str, Match, list[Position]]]:
    positions = {path.parent: path for path in job.inputs("positions")}
    for match, shots in zip(job.inputs("matches"), job.inputs("shots"), strict=True):
        stood = read_positions(path) if (path := positions.get(match.parent)) else []
        yield match.parent.name, Match.load(match, tuple(read_shots(shots))), stood


def main(job: Job) -> None:
    write_table(job.output("statistics"), COLUMNS, statistics_rows(clips(job)))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
