"""Write each player's statistics, by clip and set and over the study, and the workbook of the matches."""

from collections.abc import Iterator

from rallyflow.match.points import COLUMNS as POINT_COLUMNS
from rallyflow.match.points import Match
from rallyflow.match.statistics import COLUMNS, statistics_rows
from rallyflow.report.workbook import write_workbook
from rallyflow.shots.files import COLUMNS as SHOT_COLUMNS
from rallyflow.shots.files import Position, read_positions, read_shots
from rallyflow.study.job import Job, run
from rallyflow.tables import write_table


def clips(job: Job) -> Iterator[tuple[str, Match, list[Position]]]:
    positions = {path.parent: path for path in job.inputs("positions")}
    for name, match, shots in zip(job.params.clips, job.inputs("matches"), job.inputs("shots"), strict=True):
        stood = read_positions(path) if (path := positions.get(match.parent)) else []
        yield name, Match.load(match, tuple(read_shots(shots))), stood


def main(job: Job) -> None:
    matches = list(clips(job))
    statistics = list(statistics_rows(matches))
    write_table(job.output("statistics"), COLUMNS, statistics)
    points = ({"clip": name} | row for name, match, _ in matches for row in match.rows())
    shots = ({"clip": name} | vars(shot) for name, match, _ in matches for shot in match.shots)
    worksheets = {"points": (("clip", *POINT_COLUMNS), points), "shots": (("clip", *SHOT_COLUMNS), shots)}
    write_workbook(job.output("workbook"), {"statistics": (COLUMNS, statistics), **worksheets})


if __name__ == "__main__":
    run(main, globals()["snakemake"])
