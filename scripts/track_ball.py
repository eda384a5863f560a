"""Write a clip's stretches of play and its ball track: the user's own, or else the one through its detections."""

from dataclasses import replace

from rallyflow.ball.checks import (
    at_life_pace,
    check_frame,
    detections_on_timeline,
    has_rate,
    track_of_clip,
    track_on_timeline,
)
from rallyflow.ball.files import read_detections, read_track, write_track
from rallyflow.ball.pieces import load_detections
from rallyflow.ball.settings import TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.errors import InputError
from rallyflow.files import read_json
from rallyflow.players.files import has_poses
from rallyflow.sheets.cells import frame_facts, span_of
from rallyflow.study.job import Job, run
from rallyflow.video.timeline import Timeline


def main(job: Job) -> None:
    facts, (start, end) = frame_facts(job.optional_input("probe"), job.params.stated), span_of(job.params.clip)
    timeline = job.read_optional("timeline", lambda path: Timeline.load(path, margins=True))
    settings = TrackingSettings(**job.params.settings)
    slow_motion = (
        job.read_optional("probe", read_json)["slow_motion"] if timeline else job.params.clip["slow_motion"] or 1
    )
    pace = slow_motion, timeline and timeline.fps
    if path := job.optional_input("track"):
        whole = at_life_pace(read_track(path, **facts), *pace)
        if timeline and not has_rate(timeline, whole.fps) and has_poses(path):
            raise InputError(
                f"{path}: its poses are for {whole.fps:.4g} fps, and the video has {timeline.fps:.4g}. "
                "Name the video that it was made from, or empty the video cell."
            )
    elif path := job.optional_input("detections"):
        detections = at_life_pace(read_detections(path, **facts), *pace)
        whole = track_ball(detections_on_timeline(detections, timeline, end) if timeline else detections, settings)
    else:
        whole = track_ball(load_detections(job.inputs("pieces"), timeline), settings)
    if timeline:
        whole = track_on_timeline(whole, timeline, end)
    else:
        check_frame(replace(whole, fps=whole.fps / slow_motion), **facts)
    track = track_of_clip(whole, start, end, settings.min_coverage)
    track.save(job.output("track"), start, end)
    write_track(track.between(start, end), job.output("table"))
    track.between(start, end).find_play().save(job.output("play"))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
