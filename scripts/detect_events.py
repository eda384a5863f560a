"""Write a clip's events by any one system."""

import math
from dataclasses import replace
from pathlib import Path

from rallyflow.events.event import Event, Events
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.events.systems.system import Clip
from rallyflow.events.writing import write_events
from rallyflow.files import read_json
from rallyflow.study.inputs import span_of
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    system = SYSTEMS[job.params.system](**job.params.settings)
    # The cache is no rule's output, as Snakemake removes those before a rerun and after a failure.
    clip = Clip(threads=job.threads, device=job.params.device, cache=Path(f"results/{system.name}_answers"))
    if "track" in system.reads:
        from rallyflow.ball.files import read_track

        clip.track = read_track(job.input("track"))
    if "poses" in system.reads:
        from rallyflow.players.files import read_poses

        clip.poses = job.read_optional("poses", read_poses)
    if "video" in system.reads:
        from rallyflow.video.reader import open_video
        from rallyflow.video.timeline import Timeline

        clip.video = open_video(job.input("video"), *span_of(job.params.span))
        clip.timeline = Timeline.load(job.input("timeline"))
    if "checkpoint" in system.reads:
        clip.checkpoint = job.input("checkpoint")
    if "parts" in system.reads:
        clip.parts = read_parts(job.inputs("parts"))
    write_events(system.detect(clip), job.output("events"))


def read_parts(paths: list[Path]) -> list[Events]:
    """Other systems' events. These files are ours, so a change to the readers of users' files reruns no detector."""
    parts = [Events(part["fps"], tuple(Event(**event) for event in part["events"])) for part in map(read_json, paths)]
    return [_at_rate(part, parts[-1].fps) for part in parts]


def _at_rate(part: Events, fps: float) -> Events:
    """Imported predictions count at rates of their own where the clip states none."""
    if math.isclose(part.fps, fps, rel_tol=0.002):
        return Events(fps, part.events)
    frames = (round(event.time * fps) for event in part.events)
    return Events(fps, tuple(replace(e, frame=f, time=f / fps) for e, f in zip(part.events, frames, strict=True)))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
