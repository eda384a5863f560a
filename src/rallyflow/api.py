"""The workflow's jobs as functions, with no Snakemake and no cached files."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from joblib import cpu_count
from numpy.typing import ArrayLike

from rallyflow.ball.checks import check_one_camera, track_of_clip
from rallyflow.ball.detect import detect_in_piece
from rallyflow.ball.files import read_track
from rallyflow.ball.pieces import join_detections
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.biomechanics.analysis import analyse
from rallyflow.comparison.in_memory import Entry, compare_entries, score
from rallyflow.comparison.tables import Comparison
from rallyflow.court.calibration import camera_from_corners
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.carry import carry_into_margins
from rallyflow.court.corners import check_corners
from rallyflow.court.find import corners_in_file
from rallyflow.court.follow import follow_court
from rallyflow.court.settings import CourtSettings
from rallyflow.device import Device
from rallyflow.errors import InputError, RallyflowWarning, suggest, warn
from rallyflow.evaluation import scores
from rallyflow.evaluation.match_files import Extent, compare
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.clock import Clock
from rallyflow.events.corrections import choose_events
from rallyflow.events.event import Event, Events, PointNote
from rallyflow.events.flight.fitting import fit_play
from rallyflow.events.formats import EventFile, parse_events
from rallyflow.events.likely_hits import need_of
from rallyflow.events.rallies import check_rally_coverage, rally_rows
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.events.systems.system import Clip
from rallyflow.events.writing import write_events
from rallyflow.match.decoding import decode_match
from rallyflow.match.gathering import gather_evidence
from rallyflow.match.points import COLUMNS as POINT_COLUMNS
from rallyflow.motion.formats.contents import entries_of
from rallyflow.motion.formats.shapes import batch_size
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion
from rallyflow.motion.reading import Source, read_motion
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.files import has_poses, read_poses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights
from rallyflow.sheets.cells import declared_motion, span_of
from rallyflow.sheets.rows import ClipRow, MotionRow, sample_id
from rallyflow.shots.files import COLUMNS as SHOT_COLUMNS
from rallyflow.study.packaged import SNAKEFILE
from rallyflow.video.onsets import detect_onsets
from rallyflow.video.pieces import join_timelines, pieces_of
from rallyflow.video.reader import Video, open_video
from rallyflow.video.settings import VideoSettings

__all__ = [
    "SNAKEFILE",
    "Comparison",
    "Event",
    "Events",
    "InputError",
    "PointNote",
    "RallyflowWarning",
    "check_motion",
    "compare_methods",
    "find_court",
    "find_events",
    "find_loads",
    "find_points",
    "save_events",
    "score_events",
    "score_motion",
]

T = TypeVar("T")
File = str | os.PathLike[str]
ByMethod: TypeAlias = T | Mapping[str, T] | None
DECODERS = ("rallyarb_plus", "rallyarb")
TRACK_SUFFIXES = (".csv", ".tsv", ".json")


def find_events(
    source: File,
    *,
    system: str = "rallyarb_plus",
    poses: bool = True,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    width: int | None = None,
    height: int | None = None,
    threads: int = 2,
) -> Events:
    """The `Events` in a video or a ball track, by the `system` `rallyarb_plus` or `rallyarb`."""
    row = ClipRow.checked(clip="clip", start=start, end=end, fps=fps, width=width, height=height)
    events, clip = _detect(Path(source), row, system, poses, threads)
    track = clip.track.between(*span_of(dict(row)))
    check_rally_coverage(rally_rows(events, track), TrackingSettings().min_rally_coverage)
    return events


class Points(NamedTuple):
    """A clip's points and shots, as the tables of points.csv and shots.csv."""

    points: pd.DataFrame
    shots: pd.DataFrame


def find_points(
    source: File,
    *,
    court: str | ArrayLike | None = None,
    players: str | None = None,
    lines: str | None = None,
    scoring: str | None = None,
    annotations: File | Events | None = None,
    system: str = "rallyarb_plus",
    poses: bool = True,
    start: float | None = None,
    end: float | None = None,
    fps: float | None = None,
    width: int | None = None,
    height: int | None = None,
    threads: int = 2,
) -> Points:
    """points.csv and shots.csv as two DataFrames, of a video or of a ball track with its `court`.

    `court` is text as in clips.tsv, or (4, 2) pixels. `annotations` is a file or `Events`.
    """
    corners = court if court is None or isinstance(court, str) else " ".join(map("{:f}".format, np.ravel(court)))
    cells = {"court": corners, "players": players, "lines": lines, "scoring": scoring, "start": start, "end": end}
    row, settings = ClipRow.checked(clip="clip", fps=fps, width=width, height=height, **cells), CourtSettings()
    file = None if annotations is None else _as_file(annotations, "annotations")
    found, clip = _detect(Path(source), row, system, poses, threads, needs_court=True)
    track = clip.track.between(*span_of(dict(row)))
    extent = Extent.of_track(track, *span_of(dict(row)))
    play = choose_events(system, found, extent.events_of(file, extent.clock_for(file)) if file else None)
    flights = fit_play(play, track, clip.cameras, clip.poses, settings)
    evidence = gather_evidence(play, track, clip.cameras, clip.poses, flights, settings)
    match = decode_match(evidence, play.annotated, players=row.players, lines=row.lines, scoring=row.scoring)
    for warning in match.warnings:
        warn(warning)
    tables = (match.rows(), POINT_COLUMNS), (map(vars, match.shots), SHOT_COLUMNS)
    return Points(*(pd.DataFrame(rows, columns=columns).fillna(np.nan).infer_objects() for rows, columns in tables))


def find_court(path: File) -> np.ndarray | None:
    """(4, 2) pixels of the doubles corners in a picture, or in a video's first frame that shows a court; else None.

    They are near left, near right, far right and far left, and may lie outside the picture.
    """
    return corners_in_file(Path(path))


def save_events(events: Events, path: File) -> None:
    """Write an events file, which a study takes as annotations or as predictions."""
    write_events(events, Path(path))


def score_events(
    annotations: File | Events,
    predictions: File | Events,
    *,
    fps: float | None = None,
    tolerance_s: float = MatchSettings().tolerance_s,
    ignore_tags: Iterable[str] = MatchSettings().ignore_tags,
) -> pd.DataFrame:
    """A DataFrame of tp, fp, fn, precision, recall, f1 and offset_s by bounce and hit, from two files or `Events`."""
    settings = MatchSettings.checked(tolerance_s=tolerance_s, ignore_tags=ignore_tags)
    clip = ClipRow.checked(clip="clip", fps=fps)
    extent = Extent(Clock(clip.fps) if clip.fps else None)
    matches = compare(_as_file(annotations, "annotations"), _as_file(predictions, "predictions"), extent, tolerance_s)
    table = pd.DataFrame(scores.scores([scores.Result("", "", matches)], settings.ignore_tags, seed=0))
    return table[table["group_by"] == "all"].set_index("label").drop(columns=[*scores.GROUP, "f1_low", "f1_high"])


def score_motion(
    path: File | Source,
    *,
    skeleton: File | None = None,
    fps: float | None = None,
    units: str | float | None = None,
    up: str | None = None,
    start: float | None = None,
    end: float | None = None,
    sample: int | None = None,
    reference: File | Source | None = None,
    smpl_model: File | None = None,
    preset: str = "fast",
    seed: int = 0,
    threads: int = 2,
) -> dict[str, Any]:
    """The verdict and scores of metrics.json as a dict, for a file, an array, a tensor or a model's dict of them.

    `reference` is the true motion, which is read in the same way.
    """
    cells = {"skeleton": skeleton, "fps": fps, "units": units, "up": up, "start": start, "end": end, "sample": sample}
    settings = PhysicsSettings.checked(preset=preset)
    truth = None if reference is None else _reader(reference, smpl_model, **cells)()
    return score(_reader(path, smpl_model, **cells)(), truth, settings, seed, threads)


def check_motion(source: File | Source, **arguments: Any) -> dict[str, Any]:
    """The verdict, `findings` and measures of the checks alone, in hundredths of a second. See `score_motion`."""
    if "preset" in arguments:
        raise InputError("check_motion takes no preset, as it runs the checks alone. Give it to score_motion.")
    return score_motion(source, **arguments, preset="checks")


def find_loads(
    source: File | Source,
    *,
    skeleton: File | None = None,
    fps: float | None = None,
    units: str | float | None = None,
    up: str | None = None,
    start: float | None = None,
    end: float | None = None,
    sample: int | None = None,
    mass: float | None = None,
    forces: File | None = None,
    smpl_model: File | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """forces.csv and angles.csv as two DataFrames, with no simulation. The first has forces.json as its `attrs`."""
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else "array"
    row = MotionRow.checked(motion="motion", path=path, mass=mass, forces=forces and os.fspath(forces))
    motion = _reader(
        source, smpl_model, skeleton=skeleton, fps=fps, units=units, up=up, start=start, end=end, sample=sample
    )()
    analysis = analyse(motion, find_ground(motion), row.mass, Path(row.plates) if row.plates else None)
    loads = pd.DataFrame(analysis.forces)
    loads.attrs = dict(analysis.about.items())
    return loads, pd.DataFrame(analysis.angles)


def compare_methods(
    methods: Mapping[str, Mapping[str, File | Source]],
    *,
    reference: str | None = None,
    skeleton: ByMethod[File] = None,
    fps: ByMethod[float] = None,
    units: ByMethod[str | float] = None,
    up: ByMethod[str] = None,
    smpl_model: File | None = None,
    preset: str = "fast",
    simulator: str = "auto",
    device: Device = "auto",
    seed: int = 0,
    cores: int | None = None,
) -> Comparison:
    """The tables of results/plausibility/ for `{method: {sequence: source}}`, made on all cores unless `cores` is set.

    `reference` names the method that is the others' ground truth. `skeleton`, `fps`, `units` and `up` hold for all
    methods, or are dicts by method. A batch gives the sequences `name_0`, `name_1` and so on. `simulator` and `device`
    are the settings of those names.
    """
    declared = {"skeleton": skeleton, "fps": fps, "units": units, "up": up}
    _check_methods(methods, reference, declared)
    entries = []
    for method, sources in methods.items():
        cells = {name: value.get(method) if isinstance(value, Mapping) else value for name, value in declared.items()}
        for sequence, source in sources.items():
            for name, (motion, sample) in _samples(str(sequence), source).items():
                entries.append(Entry(str(method), name, _reader(motion, smpl_model, **cells, sample=sample)))
    truth = None if reference is None else str(reference)
    settings = PhysicsSettings.checked(preset=preset, simulator=simulator)
    return compare_entries(entries, truth, settings, seed, cores or cpu_count(), device)


def _samples(sequence: str, source: Any) -> dict[str, tuple[File | Source, int | None]]:
    """Each motion of a source with its `sample` number, by its sequence's name. A batch in memory is split up."""
    if isinstance(source, str | os.PathLike) and (size := batch_size(Path(source))) > 1:
        return {sample_id(sequence, each): (source, each) for each in range(size)}
    if getattr(source, "ndim", 0) == 4 and len(source) > 1:
        return {sample_id(sequence, each): (source[each : each + 1], None) for each in range(len(source))}
    return {sequence: (source, None)}


def _check_methods(methods: Any, reference: str | None, declared: Mapping[str, Any]) -> None:
    form = "Give {method: {sequence: source}}, with a file or an array for each source, or dict(enumerate(batch))."
    if not (isinstance(methods, Mapping) and methods):
        raise InputError(f"methods is no dict of methods. {form}")
    for method, sources in methods.items():
        if not (isinstance(sources, Mapping) and sources):
            raise InputError(f"The method '{method}' has no dict of sequences. {form}")
    named = {name: value for name, value in declared.items() if isinstance(value, Mapping)}
    for argument, names in (named | {"reference": [] if reference is None else [reference]}).items():
        if unknown := [str(name) for name in names if name not in methods]:
            raise InputError(
                f"{argument} names '{unknown[0]}', which is no method. {suggest(unknown[0], map(str, methods))}"
            )


def _reader(source: File | Source, smpl_model: File | None, **cells: Any) -> Callable[[], Motion]:
    """A function that reads a motion under these cells of motions.tsv. Another process can call it without torch."""
    cells |= {
        "skeleton": cells["skeleton"] and os.fspath(cells["skeleton"]),
        "units": cells["units"] and str(cells["units"]),
    }
    declared = declared_motion(dict(MotionRow.checked(motion="motion", path="path", **cells)))
    declared["source"] = Path(source) if isinstance(source, str | os.PathLike) else entries_of(source)
    declared["smpl_model"] = Path(smpl_model) if smpl_model else None
    # Processes are kept for later calls, and stay in the folder in which they began.
    declared |= {key: each.absolute() for key, each in declared.items() if isinstance(each, Path)}
    return partial(read_motion, **declared)


def _detect(
    path: Path, row: ClipRow, system: str, poses: bool, threads: int, needs_court: bool = False
) -> tuple[Events, Clip]:
    """The events that a decoder finds in a video or a ball track, and the `Clip` of all its inputs."""
    if system not in DECODERS:
        raise InputError(f"system is '{system}'. {suggest(system, DECODERS)}")
    span, corners = span_of(dict(row)), check_corners(row.court) if isinstance(row.court, tuple) else None
    if path.suffix.lower() in TRACK_SUFFIXES:
        track = read_track(path, row.fps, row.width, row.height)
        track = track_of_clip(track, *span, TrackingSettings().min_coverage)
        players = read_poses(path) if poses and has_poses(path) else None
        clip = Clip(track=track, poses=players, onsets=None, cameras=None, threads=threads)
        if corners:
            check_one_camera(track.between(*span))
            size = track.width, track.height
            clip.cameras = CourtCameras.fixed(camera_from_corners(corners, *size), len(track), *size, track.first_frame)
    else:
        video = open_video(path, *span)
        clip = _read_video(video, SYSTEMS[system].reads, poses, threads, corners or row.court, needs_court)
    return SYSTEMS[system]().events_in_span(clip, *span), clip


def _read_video(video: Video, reads: Iterable[str], poses: bool, threads: int, court: Any, needs_court: bool) -> Clip:
    """A video's ball track, sound, court and poses for a decoder, by the functions that the rules call."""
    span, tracking = (video.start, video.end), TrackingSettings()
    pieces = pieces_of(video.facts, VideoSettings().piece_s)
    onsets = detect_onsets(video)
    with ThreadPoolExecutor(threads) as pool:
        look = partial(detect_in_piece, video, settings=DetectionSettings(), onsets=onsets)
        timelines, found = zip(*pool.map(look, pieces), strict=True)
    wide = join_timelines(timelines)
    track = track_of_clip(track_ball(join_detections(found, wide), tracking), *span, tracking.min_coverage)
    timeline = wide.between(*span)
    clip = Clip(track=track, poses=None, onsets=onsets, cameras=None, threads=threads)
    if (poses or needs_court or "court" in reads) and court != "none":
        # The court's warnings are about metres, which events alone do not have.
        with nullcontext() if needs_court else warnings.catch_warnings(action="ignore", category=RallyflowWarning):
            clip.cameras = carry_into_margins(follow_court(video, timeline, court), wide)
    if poses:
        with tempfile.TemporaryDirectory() as folder:
            fetch_weights(weights := Path(folder))
            need = need_of(track.between(*span), track.find_play())
            clip.poses = estimate_poses(video, timeline, weights, PlayerSettings(), threads, clip.cameras, need, pieces)
    return clip


def _as_file(events: File | Events, name: str) -> EventFile:
    return EventFile.of(events, Path(name)) if isinstance(events, Events) else parse_events(Path(events))
