"""Open the files that jobs will read, so that bad input stops a run before any long job.

Readers are imported where they are needed: this module is loaded for every plan, and on a cluster for every job.
"""

import json
import math
import os
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from rallyflow.ball.checks import at_life_pace, check_shape, cut_track
from rallyflow.ball.files import read_detections, read_track
from rallyflow.errors import InputError
from rallyflow.evaluation.match_files import Extent, check_annotations
from rallyflow.events.clock import Clock
from rallyflow.events.formats import parse_events
from rallyflow.players.files import read_poses
from rallyflow.players.weights import check_weights
from rallyflow.sheets.cells import declared_motion, span_of
from rallyflow.sheets.reading import is_generated
from rallyflow.sheets.rows import ClipRow, MotionRow, PredictionRow, SheetRow
from rallyflow.study.provenance import DOWNLOADS, RESULTS, STATE, file_state, short_hash
from rallyflow.study.set_aside import SET_ASIDE
from rallyflow.study.study import Study, sidecar_of

FULL_DISK_BYTES = 1_000_000
"""Bytes of free space under which a disk counts as full."""
CHECKED = STATE / "checked.json"
"""The file that lists the sheet rows whose inputs passed the checks, so that only changed ones are opened again."""


@contextmanager
def stop_on_bad_input() -> Iterator[None]:
    """Exit on bad input with its message alone. Snakemake would print a traceback under any exception, even its own."""
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'The study'}: {error.strerror}. Check the disk, and run again.")


def check_space(study: Path) -> None:
    if shutil.disk_usage(study).free < FULL_DISK_BYTES:
        raise InputError(
            f"{study.resolve()}: its disk is full. Free some space, and the same command goes on from here."
        )


def check_folder(study: Path) -> None:
    """Refuse a study's folder in which the workflow could not run: unwritable, full, or with braces in its path."""
    if re.search("[{}]", str(study.resolve())):
        raise InputError(f"{study.resolve()}: Snakemake takes braces in a path for a placeholder. Rename that folder.")
    check_space(study)
    for folder in (study, *(study / name for name in (".snakemake", DOWNLOADS, "logs", RESULTS, SET_ASIDE))):
        if folder.is_symlink() and not folder.exists():
            raise InputError(
                f"{folder}: links to {folder.readlink()}, which is not there. Connect it, or mend the link."
            )
        try:
            if folder.exists():
                tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(
                f"{folder}: cannot be written to ({error.strerror}). Copy the study to a folder of your own, "
                "or change its permissions."
            ) from error


def check_rows(study: Study) -> dict[str, str]:
    """Open each sheet row's files: the error of each that is unusable, by its sheet and line. Bad weights raise."""
    known, passed, faults = set(), [], {}
    with suppress(OSError, ValueError):
        known = set(json.loads(CHECKED.read_bytes()))

    def check(function: Callable[[], None], subject: object, files: Iterable[str | None]) -> None:
        states = [file_state(file) for file in files if file and not is_generated(file)]
        state = short_hash(repr([subject, *states]).encode())
        if state not in known:
            with warnings.catch_warnings(action="ignore"):  # The jobs record these warnings.
                function()
        passed.append(state)

    weights = study.config.players.weights, study.config.detection.weights
    if any(clip.video for clip in study.clips):
        check(partial(_check_weights, *weights), weights, weights)
    for row, place in study.sheets.places.items():
        if isinstance(row, MotionRow) and study.config.physics.preset == "checks" and not row.cameras:
            continue  # No long job waits for it, and reading a motion twice adds a fifth to its cost.
        try:
            others = study.smpl_files if isinstance(row, MotionRow) else _sidecars(row)
            check(partial(_check_row, study, row), row, [*row.files.values(), *others])
        except InputError as error:
            faults[place] = str(error)
    CHECKED.write_text(json.dumps(passed))
    return faults


def check_ids_for_cluster(study: Study) -> None:
    """Refuse ids that a cluster cannot take: Snakemake puts them into a command line unescaped, split at commas."""
    for row in study.sheets.places:
        for column in ("clip", "system", "motion"):
            if found := re.search(r"[^\w .+()@-]", getattr(row, column, None) or ""):
                raise study.sheets.error(row, f"an id with {found[0]} in it cannot be sent to a cluster. Rename it.")


def _sidecars(row: SheetRow) -> list[str]:
    return [path for column in ("track", "detections") for path in sidecar_of(row.files.get(column))]


def _check_weights(pose_model: str | None, ball: str | None) -> None:
    if pose_model:
        check_weights(Path(pose_model))
    if ball:
        from rallyflow.ball.network import read_weights

        read_weights(Path(ball))


def _check_row(study: Study, row: SheetRow) -> None:
    files = {column: Path(name) for column, name in row.files.items() if not is_generated(name)}
    for path in files.values():
        if not os.access(path, os.R_OK):
            raise InputError(f"{path}: may not be read. Change its permissions.")
    if isinstance(row, ClipRow):
        _check_clip(row, files)
    elif isinstance(row, MotionRow):
        _check_motion(row, files, study.config.smpl.model)
    elif isinstance(row, PredictionRow) and files:
        parse_events(files["path"], study.sheets.clips[row.clip].names)


def _check_clip(clip: ClipRow, files: dict[str, Path]) -> None:
    span, fps, size, duration = span_of(dict(clip)), clip.fps, (clip.width, clip.height), math.inf
    slow_motion, video = clip.slow_motion or 1.0, None
    if "video" in files:
        from rallyflow.video.reader import open_video

        video = open_video(files["video"], *span, clip.slow_motion, clip.chapters)
        fps, size, duration = video.fps, (video.width, video.height), video.duration or math.inf
        slow_motion = video.slow_motion
    extent = Extent(Clock(fps, slow_motion=slow_motion) if fps else None, duration, *span)
    if "track" in files:
        track = at_life_pace(read_track(files["track"], fps, *size), slow_motion, fps if video else None)
        if video:
            check_shape(track, video.width, video.height)
        extent = Extent.of_track(cut_track(track, *span), *span)
        extent = extent if clip.ends_with_track else replace(extent, duration=duration)
    if "detections" in files:
        detections = read_detections(files["detections"], fps, *size)
        if video:
            check_shape(detections, video.width, video.height)
    if "poses" in files:
        read_poses(files["poses"])
    for column in sorted(files.keys() & {"annotations", "annotations2"}):
        annotations = parse_events(files[column], clip.names)
        if extent.clock or annotations.fps:
            check_annotations(annotations, extent.clock_for(annotations), extent)


def _check_motion(motion: MotionRow, files: dict[str, Path], smpl_model: str | None) -> None:
    from rallyflow.motion.calibrated import check_views
    from rallyflow.motion.cameras import read_rigs
    from rallyflow.motion.formats.mot import read_ground_forces
    from rallyflow.motion.reading import read_motion

    declared = declared_motion(dict(motion))
    declared["smpl_model"] = Path(smpl_model) if smpl_model else None
    if motion.views:
        check_views(files["views"], files["cameras"], files.get("path"), **declared)
    elif motion.cameras:
        read_rigs(files["cameras"])
    if "forces" in files:
        read_ground_forces(files["forces"])
    if motion.source == "path" and "path" in files:
        read_motion(files["path"], **declared)
