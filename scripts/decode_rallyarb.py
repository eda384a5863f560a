"""Write a clip's events by the system rallyarb."""

from rallyflow.ball.files import read_track
from rallyflow.events.systems.rallyarb import RallyArb
from rallyflow.events.systems.rallyarb.decoder import decode
from rallyflow.events.writing import write_events
from rallyflow.players.files import read_poses
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    poses = job.read_optional("poses", read_poses)
    events = decode(read_track(job.input("track")), poses, RallyArb(**job.params.settings))
    write_events(events, job.output("events"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
