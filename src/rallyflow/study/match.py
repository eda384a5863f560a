"""Read the decoded tennis match of a workflow job's clip.

It stands apart from `play`, so that a change in the match decoder does not refit the ball's flights.
"""

from rallyflow.match.points import Match
from rallyflow.shots.files import read_shots
from rallyflow.study.job import Job


def read_match(job: Job) -> Match:
    return Match.load(job.input("match"), tuple(read_shots(job.input("shots"))))
