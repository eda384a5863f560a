"""The input and param functions of the Snakemake rules for clips."""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError
from rallyflow.events.formats import EventFile, parse_events
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.players.weights import MODEL_FILE
from rallyflow.sheets.rows import ClipRow
from rallyflow.study import outputs, spotter
from rallyflow.study.footage import video_facts
from rallyflow.study.study import Study, Wildcards, as_input, sidecar_of
from rallyflow.study.systems import parts_of, system_names, systems_of
from rallyflow.video.pieces import pieces_of


class Clips:
    """The inputs and params of the rules for clips, as methods that take a job's wildcards."""

    def __init__(self, study: Study) -> None:
        self.study, self.rows = study, study.sheets.clips

    def stated(self, wildcards: Wildcards) -> dict[str, Any]:
        """A clip's frame rate and size as its row states them; None beside a video, so that editing reruns nothing."""
        clip = self.rows[wildcards["clip"]]
        return {column: None if clip.video else getattr(clip, column) for column in ("fps", "width", "height")}

    def timing(self, wildcards: Wildcards) -> dict[str, Any]:
        """A rule's param: the span, names and frame rate that convert a file's events to the clip's frames."""
        cells = self.study.cells("start", "end", "names", "ends_with_track")(wildcards)
        clip = self.rows[wildcards["clip"]]
        return cells | {"fps": self.stated(wildcards)["fps"] or (None if clip.has_ball else _annotated_rate(clip))}

    def later_chapters(self, wildcards: Wildcards) -> list[str]:
        return self.rows[wildcards["clip"]].later_chapters

    def pieces(self, output: outputs.Output) -> Callable[[Wildcards], list[str]]:
        """A rule's input function that lists this output for each piece of a clip, in order."""
        return lambda wildcards: [output.format(**wildcards, piece=number) for number in range(self._count(wildcards))]

    def piece(self, wildcards: Wildcards) -> list[int]:
        """A rule's param: the index of the job's piece of a clip, and that clip's number of pieces."""
        return [int(wildcards["piece"]), self._count(wildcards)]

    def piece_threads(self, wildcards: Wildcards) -> int:
        """The threads of the job for one piece of a clip. Several pieces run better side by side, on one each."""
        return 2 if self._count(wildcards) == 1 else 1

    def _count(self, wildcards: Wildcards) -> int:
        facts = video_facts(self.rows[wildcards["clip"]])
        return len(pieces_of(facts, self.study.config.video.piece_s)) if facts else 1

    def ball(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """The input files of a clip's ball track: the user's track or detections, or else our own detections."""
        clip = self.rows[wildcards["clip"]]
        for column in ("track", "detections"):
            if table := clip.files.get(column):
                return {column: [table], "sidecar": sidecar_of(table)}
        return {"pieces": self.pieces(outputs.PIECE_DETECTIONS)(wildcards)}

    def tracking(self, wildcards: Wildcards) -> dict[str, Any]:
        """The tracking settings that affect a clip's ball track. A user's own track is only checked."""
        linking = [] if self.rows[wildcards["clip"]].track else ["max_gap"]
        return self.study.settings("tracking", only=["min_coverage", *linking])

    def track_without_video(self, wildcards: Wildcards) -> list[str]:
        """A rule's input: the ball's track, for a clip with no video, where only that tells the frames' times."""
        return [] if self.rows[wildcards["clip"]].video else [outputs.TRACK.format(**wildcards)]

    def poses(self, wildcards: Wildcards) -> list[str]:
        clip = self.rows[wildcards["clip"]]
        return outputs.POSES.paths(self.study, clip) if outputs.is_posed(self.study, clip) else []

    def for_poses(self, output: outputs.Output) -> Callable[[Wildcards], list[str]]:
        """A rule's input function for the ball track or play by our own detections, which limits pose estimation.

        A user's track would do too, but correcting one must not cost hours of posing.
        """

        def paths(wildcards: Wildcards) -> list[str]:
            study, clip = self.study, self.rows[wildcards["clip"]]
            is_dense = study.config.players.every_frame or outputs.is_lifted(study, clip)
            return output.paths(study, clip) if outputs.is_detected(study, clip) and not is_dense else []

        return paths

    def pose_file(self, wildcards: Wildcards) -> list[str]:
        return as_input(self.study.pose_files[wildcards["clip"]])

    def pose_model(self, wildcards: Wildcards) -> list[str]:
        folder = self.study.config.players.weights
        return as_input(str(Path(folder) / MODEL_FILE)) if folder else [str(outputs.POSE_MODEL)]

    def system_inputs(self, name: str) -> Callable[[Wildcards], dict[str, list[str]]]:
        """A rule's input function that lists the files of what an event detector `reads`."""

        def inputs(wildcards: Wildcards) -> dict[str, list[str]]:
            clip = self.rows[wildcards["clip"]]
            probe, timeline = (output.format(**wildcards) for output in (outputs.PROBE, outputs.TIMELINE))
            parts = [outputs.EVENTS.format(clip=clip.clip, system=part) for part in parts_of(self.study, name, clip)]
            files = {
                "track": {"track": [outputs.TRACK.format(**wildcards)]},
                "sound": {"onsets": [outputs.ONSETS.format(**wildcards)] if clip.video else []},
                "court": {"cameras": [outputs.CAMERAS.format(**wildcards)] if clip.video or clip.court else []},
                "poses": {"poses": self.poses(wildcards)},
                "video": {"video": as_input(clip.video), "probe": [probe], "timeline": [timeline]},
                "checkpoint": {"checkpoint": self._checkpoint(name, clip)},
                "parts": {"parts": parts},
            }
            return {key: paths for needed in SYSTEMS[name].reads for key, paths in files[needed].items()}

        return inputs

    def system_names(self, wildcards: Wildcards) -> list[str]:
        return systems_of(self.study, self.rows[wildcards["clip"]])

    def events(self, wildcards: Wildcards) -> list[str]:
        return [outputs.EVENTS.format(clip=wildcards["clip"], system=name) for name in self.system_names(wildcards)]

    def first_events(self, wildcards: Wildcards) -> list[str]:
        return self.events(wildcards)[:1]

    def first_system(self, wildcards: Wildcards) -> list[str]:
        return self.system_names(wildcards)[:1]

    def flights(self, wildcards: Wildcards) -> list[str]:
        """The file of 3D ball flights for a clip's shots: the corrected ones, where the clip has annotations."""
        clip = self.rows[wildcards["clip"]]
        return outputs.CORRECTED_FLIGHTS.paths(self.study, clip) or outputs.FLIGHTS.paths(self.study, clip)

    def rules(self, wildcards: Wildcards) -> dict[str, Any]:
        """A clip's rules of play: the players, the sidelines and the scoring, as far as sheet and config say."""
        clip, lines = self.rows[wildcards["clip"]], self.study.config.court.lines
        players = clip.players and [list(team) for team in clip.players]
        return {
            "players": players,
            "lines": clip.lines or (None if lines == "auto" else lines),
            "scoring": clip.scoring,
        }

    def corrections(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """A rule's inputs: the clip's annotations, if any, and the files that convert their frames and times."""
        clip = self.rows[wildcards["clip"]]
        clock = {"probe": outputs.PROBE, "timeline": outputs.TIMELINE}
        files = {name: output.paths(self.study, clip) for name, output in clock.items()}
        return files | {"annotations": as_input(clip.annotations)} if clip.annotations else {}

    def predictions(self, wildcards: Wildcards, system: str | None = None) -> list[str]:
        """The file of one detector's events on a clip, for scoring. An imported one is the user's own file."""
        row = self.study.sheets.predictions.get((system or wildcards["system"], wildcards["clip"]))
        return as_input(row.path) if row else [outputs.EVENTS.format(**wildcards)]

    def scored(self, wildcards: Wildcards) -> list[dict[str, Any]]:
        """The pairs of an event detector and a clip with reviewed events, in the order of the detectors."""
        return [
            {"system": system, "clip": clip.clip, "split": clip.split, "camera": clip.camera}
            for system in system_names(self.study)
            for clip in self.study.clips
            if system in outputs.scored_systems(self.study, clip) and _is_reviewed(clip)
        ]

    def matches(self, wildcards: Wildcards) -> list[str]:
        return [outputs.MATCHES.format_map(result) for result in self.scored(wildcards)]

    def _checkpoint(self, name: str, clip: ClipRow) -> list[str]:
        if name == spotter.CROSS_VALIDATED:
            return [outputs.FOLD.format(clip=clip.clip)]
        return as_input(self.study.config.spotter.checkpoint) or [str(outputs.SPOTTER)]

    def training_inputs(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """The input files for training a spotter: videos and annotations, and any weights that it starts from."""
        clips, settings = self._training_clips(wildcards), self.study.config.spotter
        return {
            "videos": [path for clip in clips for path in as_input(clip.video)],
            "probe": [outputs.PROBE.format(clip=clip.clip) for clip in clips],
            "timelines": [outputs.TIMELINE.format(clip=clip.clip) for clip in clips],
            "annotations": [path for clip in clips for path in as_input(clip.annotations)],
            "checkpoint": as_input(settings.checkpoint) or ([str(outputs.BACKBONE)] if settings.backbone else []),
        }

    def training_cells(self, wildcards: Wildcards) -> list[dict[str, Any]]:
        return [{"start": clip.start, "end": clip.end, "names": clip.names} for clip in self._training_clips(wildcards)]

    def _training_clips(self, wildcards: Wildcards) -> list[ClipRow]:
        """The clips that a spotter is trained on.

        A task with a `clip` wildcard is the fold that leaves that clip out.
        """
        left_out = wildcards.get("clip")
        return spotter.fold_clips(self.study, self.rows[left_out]) if left_out else spotter.training_clips(self.study)


def _annotated_rate(clip: ClipRow) -> float | None:
    """The frame rate that a clip's annotations state, if any."""
    return annotations.fps if (annotations := _annotations(clip)) else None


@cache
def _is_reviewed(clip: ClipRow) -> bool:
    """Whether an annotated clip has a stretch whose events were reviewed. Corrections of points alone review none."""
    annotations = (
        _annotations(clip) if str(clip.annotations).lower().endswith(".json") else None
    )  # Tables have no spans.
    if annotations is None or annotations.spans is None:
        return True
    return any(start < (clip.end or math.inf) and end > (clip.start or 0) for start, end in annotations.spans)


@cache
def _annotations(clip: ClipRow) -> EventFile | None:
    """A clip's parsed annotations. None also for an unreadable file: its check or its job says why."""
    if clip.annotations:
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            return parse_events(Path(clip.annotations), clip.names)
    return None
