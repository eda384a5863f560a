"""Write a clip's table of shots."""

from rallyflow.ball.files import read_track
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.errors import warn
from rallyflow.events.clock import Clock
from rallyflow.events.event import Events
from rallyflow.events.formats import parse_events
from rallyflow.events.writing import read_written_events
from rallyflow.players.files import read_poses
from rallyflow.shots.files import write_shots
from rallyflow.shots.table import Play, choose_events, list_shots
from rallyflow.study.extent import extent_of
from rallyflow.study.job import Job, run


def read_play(job: Job) -> Play | None:
    found, clip = job.read_optional("events", read_written_events), job.params.clip
    if not (path := job.optional_input("annotations")):
        return found and choose_events(job.params.system, found)
    extent = extent_of(job.optional_input("track"), job.optional_input("probe"), clip, job.optional_input("timeline"))
    annotations = parse_events(path, clip["names"])
    if not (rate := annotations.fps or (found and found.fps)) and not extent.clock:
        warn(f"{path.name} states no frame rate, so no shots are listed. Set fps in clips.tsv.")
        return None
    annotated = extent.events_of(annotations, extent.clock or Clock(rate))
    return choose_events(job.params.system, found or Events(annotated.fps, ()), annotated)


def main(job: Job) -> None:
    track, poses = job.read_optional("track", read_track), job.read_optional("poses", read_poses)
    cameras, settings = job.read_optional("cameras", CourtCameras.load), CourtSettings(**job.params.settings)
    play = read_play(job)
    write_shots(list_shots(play, track, cameras, poses, settings) if play else [], job.output("shots"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
