"""The inputs and params of the rules for clips."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError
from rallyflow.events.formats import parse_events
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.players.weights import MODEL_FILE
from rallyflow.study import outputs, spotter
from rallyflow.study.footage import piece_count
from rallyflow.study.rows import ClipRow
from rallyflow.study.study import Study, Wildcards, as_input
from rallyflow.study.systems import parts_of, system_names, systems_of


class Clips:
    """Each method that takes wildcards is an input or a param of a rule."""

    def __init__(self, study: Study) -> None:
        self.study, self.rows = study, study.sheets.clips

    def stated(self, wildcards: Wildcards) -> dict[str, Any]:
        """The row's rate and size. Beside a video they do not count, so that mending them reruns nothing."""
        clip = self.rows[wildcards.clip]
        return {column: None if clip.video else getattr(clip, column) for column in ("fps", "width", "height")}

    def timing(self, wildcards: Wildcards) -> dict[str, Any]:
        """What it takes to put a file's events on the clip's clock."""
        cells = self.study.cells("start", "end", "names", "ends_with_track")(wildcards)
        clip = self.rows[wildcards.clip]
        return cells | {"fps": self.stated(wildcards)["fps"] or (None if clip.has_ball else _annotated_rate(clip))}

    def is_long(self, clip: ClipRow) -> bool:
        return piece_count(self.study, clip) > 1

    def pieces(self, output: outputs.Output) -> Callable[[Wildcards], list[str]]:
        """An input: this file of each of the clip's pieces, in order."""
        return lambda wildcards: [output.format(clip=wildcards.clip, piece=n) for n in range(self._count(wildcards))]

    def piece(self, wildcards: Wildcards) -> list[int]:
        """The fields of the job's `Piece`."""
        return [int(wildcards.piece), self._count(wildcards)]

    def piece_share(self, wildcards: Wildcards) -> float:
        return 1 / self._count(wildcards)

    def _count(self, wildcards: Wildcards) -> int:
        return piece_count(self.study, self.rows[wildcards.clip])

    def detections(self, wildcards: Wildcards) -> list[str]:
        return as_input(self.rows[wildcards.clip].detections) or [outputs.DETECTIONS.format(**wildcards)]

    def detection_margins(self, wildcards: Wildcards) -> list[str]:
        """Those of our own detections. A user's file holds its own."""
        return [] if self.rows[wildcards.clip].detections else [outputs.DETECTION_MARGINS.format(**wildcards)]

    def track_without_video(self, wildcards: Wildcards) -> list[str]:
        """The track, where only it tells the frames' times."""
        return [] if self.rows[wildcards.clip].video else [outputs.TRACK.format(**wildcards)]

    def poses(self, wildcards: Wildcards) -> list[str]:
        clip = self.rows[wildcards.clip]
        return outputs.POSES.paths(self.study, clip) if outputs.is_posed(self.study, clip) else []

    def ball_for_poses(self, wildcards: Wildcards) -> list[str]:
        """Our own detections, which tell where posing can be spared; for a piece, its own and its neighbours'.

        A track or a user's file would do too, but correcting one must not cost hours of posing.
        """
        study, clip = self.study, self.rows[wildcards.clip]
        if study.config.players.every_frame or outputs.is_lifted(study, clip) or not outputs.is_detected(study, clip):
            return []
        if (piece := wildcards.get("piece")) is None:
            return [outputs.DETECTIONS.format(clip=clip.clip)]
        return self.pieces(outputs.PIECE_DETECTIONS)(wildcards)[max(int(piece) - 1, 0) : int(piece) + 2]

    def pose_file(self, wildcards: Wildcards) -> list[str]:
        return as_input(self.study.pose_files[wildcards.clip])

    def pose_model(self, wildcards: Wildcards) -> list[str]:
        folder = self.study.config.players.weights
        return as_input(str(Path(folder) / MODEL_FILE)) if folder else [str(outputs.POSE_MODEL)]

    def system_inputs(self, name: str) -> Callable[[Wildcards], dict[str, list[str]]]:
        """The files of what a system `reads`."""

        def inputs(wildcards: Wildcards) -> dict[str, list[str]]:
            clip = self.rows[wildcards.clip]
            probe, timeline = (output.format(**wildcards) for output in (outputs.PROBE, outputs.TIMELINE))
            track, margins = (output.format(**wildcards) for output in (outputs.TRACK, outputs.TRACK_MARGINS))
            parts = [outputs.EVENTS.format(clip=clip.clip, system=part) for part in parts_of(self.study, name, clip)]
            files = {
                "track": {"track": [track], "margins": [margins]},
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
        return systems_of(self.study, self.rows[wildcards.clip])

    def events(self, wildcards: Wildcards) -> list[str]:
        return [outputs.EVENTS.format(clip=wildcards.clip, system=name) for name in self.system_names(wildcards)]

    def first_events(self, wildcards: Wildcards) -> list[str]:
        return self.events(wildcards)[:1]

    def corrections(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """The clip's annotations, if any, and the files that put them on its clock."""
        clip = self.rows[wildcards.clip]
        clock = {"probe": outputs.PROBE, "timeline": outputs.TIMELINE}
        files = {name: output.paths(self.study, clip) for name, output in clock.items()}
        return files | {"annotations": as_input(clip.annotations)} if clip.annotations else {}

    def predictions(self, wildcards: Wildcards) -> list[str]:
        """Imported predictions are matched as they are, as their rate may be known only from the annotations."""
        row = self.study.sheets.predictions.get((wildcards.system, wildcards.clip))
        return as_input(row.path) if row else [outputs.EVENTS.format(**wildcards)]

    def scored(self, wildcards: Wildcards) -> list[dict[str, Any]]:
        """Each system on each annotated clip, in the order of the systems."""
        return [
            {"system": system, "clip": clip.clip, "split": clip.split, "camera": clip.camera}
            for system in system_names(self.study)
            for clip in self.study.clips
            if system in outputs.scored_systems(self.study, clip)
        ]

    def matches(self, wildcards: Wildcards) -> list[str]:
        return [outputs.MATCHES.format_map(result) for result in self.scored(wildcards)]

    def _checkpoint(self, name: str, clip: ClipRow) -> list[str]:
        if name == spotter.CROSS_VALIDATED:
            return [outputs.FOLD.format(clip=clip.clip)]
        return as_input(self.study.config.spotter.checkpoint) or [str(outputs.SPOTTER)]

    def training_inputs(self, wildcards: Wildcards) -> dict[str, list[str]]:
        """What a spotter learns from, and the weights that it starts from unless they are the included ones."""
        clips, settings = self._training_clips(wildcards), self.study.config.spotter
        return {
            "videos": [path for clip in clips for path in as_input(clip.video)],
            "probe": [outputs.PROBE.format(clip=clip.clip) for clip in clips],
            "timelines": [outputs.TIMELINE.format(clip=clip.clip) for clip in clips],
            "annotations": [path for clip in clips for path in as_input(clip.annotations)],
            "start": as_input(settings.checkpoint) or ([str(outputs.BACKBONE)] if settings.backbone else []),
        }

    def training_cells(self, wildcards: Wildcards) -> list[dict[str, Any]]:
        return [{"start": clip.start, "end": clip.end, "names": clip.names} for clip in self._training_clips(wildcards)]

    def _training_clips(self, wildcards: Wildcards) -> list[ClipRow]:
        """A job with a `clip` wildcard is the fold that leaves that clip out."""
        left_out = wildcards.get("clip")
        return spotter.fold_clips(self.study, self.rows[left_out]) if left_out else spotter.training_clips(self.study)


@cache
def _annotated_rate(clip: ClipRow) -> float | None:
    """None also for a file that cannot be read: its check or its job says why."""
    if clip.annotations:
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            return parse_events(Path(clip.annotations), clip.names).fps
    return None
