"""Write a clip's bounces and hits, as any one event detector finds them."""

from pathlib import Path

from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.events.systems.system import Clip
from rallyflow.events.writing import read_written_events, write_events, write_events_table
from rallyflow.sheets.cells import span_of
from rallyflow.study.job import Job, run


def main(job: Job) -> None:
    system = SYSTEMS[job.params.system](**job.params.settings)
    # The cache is no rule's output, as it is shared by all clips and must outlast a failure.
    clip = Clip(threads=job.threads, device=job.params.device, cache=Path(f"results/{system.name}_answers"))
    if "track" in system.reads:
        from rallyflow.ball.track import BallTrack

        clip.track = BallTrack.load(job.input("track"), margins=True)
    if "poses" in system.reads:
        from rallyflow.players.files import read_written_poses

        clip.poses = job.read_optional("poses", read_written_poses)
    if "sound" in system.reads:
        from rallyflow.video.onsets import Onsets

        clip.onsets = job.read_optional("onsets", Onsets.load)
    if "court" in system.reads:
        from rallyflow.court.cameras import CourtCameras

        clip.cameras = job.read_optional("cameras", CourtCameras.load)
    if "video" in system.reads:
        from rallyflow.video.reader import reopen_video
        from rallyflow.video.timeline import Timeline

        clip.video = reopen_video(job.input("video"), job.input("probe"), *span_of(job.params.span))
        clip.timeline = Timeline.load(job.input("timeline"))
    if "checkpoint" in system.reads:
        clip.checkpoint = job.input("checkpoint")
    if "parts" in system.reads:
        clip.parts = [read_written_events(path) for path in job.inputs("parts")]
    events = system.events_in_span(clip, *span_of(job.params.span))
    write_events(events, job.output("events"))
    write_events_table(events, job.output("table"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
