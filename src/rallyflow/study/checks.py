"""Open the files that pending jobs will read, so that bad input stops a run before any long job.

Readers are imported where they are needed: this module is loaded for every plan, and on a cluster for every job.
"""

import math
import re
import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rallyflow.ball.checks import cut_track
from rallyflow.ball.files import read_detections, read_track
from rallyflow.errors import InputError
from rallyflow.evaluation.match_files import Extent, check_annotations
from rallyflow.events.clock import Clock
from rallyflow.events.formats import parse_events
from rallyflow.players.files import read_poses
from rallyflow.players.weights import MODEL_FILE, check_weights
from rallyflow.study.cells import declared_motion, span_of
from rallyflow.study.rows import ClipRow, MotionRow, PredictionRow, SheetRow
from rallyflow.study.sheets import MAX_FAULTS, is_generated, stop_for
from rallyflow.study.study import Study


@contextmanager
def stop_on_bad_input() -> Iterator[None]:
    """End with the message alone. Snakemake would print a traceback under any exception, even its own."""
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")


def check_inputs(study: Study, pending: Collection[str]) -> None:
    """Raise one error that lists every row with a bad file among the `pending` inputs."""
    _check_weights(study, pending)
    faults = []
    for row in study.sheets.places:
        files = row.files.items()
        due = {column: Path(name) for column, name in files if str(Path(name)) in pending and not is_generated(name)}
        try:
            with warnings.catch_warnings(action="ignore"):  # The jobs record them.
                _check_row(study, row, due)
        except InputError as error:
            faults.append(str(study.sheets.error(row, error)))
        if len(faults) == MAX_FAULTS:
            break
    stop_for(faults)


def check_ids_for_cluster(study: Study) -> None:
    """Snakemake puts ids into a cluster job's command line unescaped, and splits them at commas."""
    for row in study.sheets.places:
        for column in ("clip", "system", "motion"):
            if found := re.search(r"[^\w .+()@-]", getattr(row, column, None) or ""):
                raise study.sheets.error(row, f"an id with {found[0]} in it cannot be sent to a cluster. Rename it.")


def _check_weights(study: Study, pending: Collection[str]) -> None:
    folder, ball = study.config.players.weights, study.config.detection.weights
    if folder and str(Path(folder) / MODEL_FILE) in pending:
        check_weights(Path(folder))
    if ball and str(Path(ball)) in pending:
        from rallyflow.ball.network import load_network

        load_network(Path(ball))


def _check_row(study: Study, row: SheetRow, due: dict[str, Path]) -> None:
    if isinstance(row, ClipRow) and due:
        _check_clip(row, due)
    elif isinstance(row, MotionRow) and due:
        _check_motion(row)
    elif isinstance(row, PredictionRow) and due:
        parse_events(due["path"], study.sheets.clips[row.clip].names)


def _check_clip(clip: ClipRow, due: dict[str, Path]) -> None:
    from rallyflow.video.reader import open_video

    cells = dict(clip)
    fps, size, duration = clip.fps, (clip.width, clip.height), math.inf
    if clip.video and not is_generated(clip.video):
        video = open_video(Path(clip.video), *span_of(cells))
        fps, size, duration = video.fps, (video.width, video.height), video.duration or math.inf
    extent = Extent(Clock(fps) if fps else None, duration, *span_of(cells))
    if "track" in due:
        extent = Extent.of_track(cut_track(read_track(due["track"], fps, *size), *span_of(cells)), *span_of(cells))
        extent = extent if clip.ends_with_track else replace(extent, duration=duration)
    if "detections" in due:
        read_detections(due["detections"], fps, *size)
    if "poses" in due:
        read_poses(due["poses"])
    for column in ("annotations", "annotations2"):
        if column in due:
            annotations = parse_events(due[column], clip.names)
            if extent.clock or annotations.fps:
                check_annotations(annotations, extent.clock_for(annotations), extent)


def _check_motion(motion: MotionRow) -> None:
    from rallyflow.motion.calibrated import check_views
    from rallyflow.motion.cameras import read_rigs
    from rallyflow.motion.reading import read_motion

    files, declared = {column: Path(name) for column, name in motion.files.items()}, declared_motion(dict(motion))
    if motion.views:
        check_views(files["views"], files["cameras"], files.get("path"), **declared)
    elif motion.cameras:
        read_rigs(files["cameras"])
    if motion.source == "path" and not is_generated(str(motion.path)):
        read_motion(files["path"], **declared)
