"""Which jobs and files each clip has."""

import warnings
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from rallyflow.ball.files import has_ball_labels
from rallyflow.errors import InputError, suggest
from rallyflow.events.formats import parse_events
from rallyflow.players.files import has_poses
from rallyflow.players.weights import MODEL_FILE
from rallyflow.study.rows import ClipRow
from rallyflow.study.sheets import is_generated
from rallyflow.study.study import Study, Wildcards, as_input, digest, one_of
from rallyflow.study.systems import SYSTEMS, needs_track


def clip_file(clip: str, name: str) -> str:
    return f"results/clips/{clip}/{name}"


@cache
def _annotated_rate(clip: ClipRow) -> float | None:
    """None also for a file that cannot be read: its check or its job says why."""
    if clip.annotations:
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            return parse_events(Path(clip.annotations), clip.names).fps
    return None


class Clips:
    """Methods that take wildcards are input functions of the rules."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.rows = study.sheets.clips
        self.imported = study.sheets.predictions
        listed = study.config.events.systems
        self.systems = list(dict.fromkeys([*listed, *(system for system, _ in self.imported)]))
        known = {*SYSTEMS, *(system for system, _ in self.imported)}
        for system in listed:
            if system not in known:
                raise InputError(f"config/config.yaml: events.systems has '{system}'. {suggest(system, sorted(known))}")
            if system in SYSTEMS:
                SYSTEMS[system].check(study)

    def runs(self, system: str, clip: ClipRow) -> bool:
        """Whether our own rule makes these events. A row of predictions.tsv takes the rule's place."""
        ours = system in SYSTEMS and (system, clip.clip) not in self.imported
        return ours and SYSTEMS[system].runs_on(self.study, clip)

    def run_by(self, system: str) -> str:
        """The constraint on `clip` for a system's rule."""
        return one_of(name for name, clip in self.rows.items() if self.runs(system, clip))

    def systems_of(self, clip: ClipRow) -> list[str]:
        listed = self.study.config.events.systems
        return [s for s in self.systems if (s, clip.clip) in self.imported or (s in listed and self.runs(s, clip))]

    def having(self, column: str) -> str:
        """The constraint on `clip` for a rule that reads this column."""
        return one_of(name for name, clip in self.rows.items() if getattr(clip, column))

    def lacking(self, column: str) -> str:
        return one_of(name for name, clip in self.rows.items() if not getattr(clip, column))

    def is_tracked(self, clip: ClipRow) -> bool:
        """Whether the clip gets a ball.csv. A video is not tracked for systems that never read a track."""
        decoded = any(needs_track(self.study, system, clip) for system in self.systems_of(clip))
        return decoded or bool(clip.track or clip.detections)

    def is_posed(self, clip: ClipRow) -> bool:
        wanted = self.study.config.events.poses and (self.is_tracked(clip) or bool(clip.poses))
        return wanted and bool(clip.video or clip.clip in self.pose_columns)

    @cached_property
    def pose_columns(self) -> dict[str, str]:
        """For each clip that brings its poses, the column that names their file."""
        columns = {name: "poses" for name, clip in self.rows.items() if clip.poses}
        fixtures = (name for name, clip in self.rows.items() if clip.track and has_poses(Path(clip.track)))
        return dict.fromkeys(fixtures, "track") | columns

    def probe(self, wildcards: Wildcards) -> list[str]:
        return [clip_file(wildcards.clip, "video.json")] if self.rows[wildcards.clip].video else []

    def timeline(self, wildcards: Wildcards) -> list[str]:
        return [clip_file(wildcards.clip, "timeline.npz")] if self.rows[wildcards.clip].video else []

    def stated(self, wildcards: Wildcards) -> dict[str, Any]:
        """A param: the row's rate and size. Beside a video they do not count, so that mending them reruns nothing."""
        clip = self.rows[wildcards.clip]
        return {column: None if clip.video else getattr(clip, column) for column in ("fps", "width", "height")}

    def timing(self, wildcards: Wildcards) -> dict[str, Any]:
        """A param: what it takes to place a file's events on the clip."""
        cells = self.study.cells("start", "end", "names", "ends_with_track")(wildcards)
        clip = self.rows[wildcards.clip]
        return cells | {"fps": self.stated(wildcards)["fps"] or (None if clip.has_ball else _annotated_rate(clip))}

    def detections(self, wildcards: Wildcards) -> list[str]:
        return as_input(self.rows[wildcards.clip].detections) or [clip_file(wildcards.clip, "detections.csv")]

    def track(self, wildcards: Wildcards) -> list[str]:
        return [clip_file(wildcards.clip, "ball.csv")] if self.is_tracked(self.rows[wildcards.clip]) else []

    def poses(self, wildcards: Wildcards) -> list[str]:
        return [clip_file(wildcards.clip, "poses.npz")] if self.is_posed(self.rows[wildcards.clip]) else []

    def pose_source(self, wildcards: Wildcards) -> list[str]:
        return self.study.file(self.pose_columns[wildcards.clip])(wildcards)

    def pose_digest(self, wildcards: Wildcards) -> list[str | None]:
        return self.study.digests(self.pose_columns[wildcards.clip])(wildcards)

    def pose_model(self, wildcards: Wildcards) -> list[str]:
        folder = self.study.config.players.weights
        return as_input(str(Path(folder) / MODEL_FILE)) if folder else [f"results/weights/{MODEL_FILE}"]

    def events(self, wildcards: Wildcards) -> list[str]:
        return list(self.event_files(self.rows[wildcards.clip]).values())

    def system_names(self, wildcards: Wildcards) -> list[str]:
        return self.systems_of(self.rows[wildcards.clip])

    def first_events(self, wildcards: Wildcards) -> list[str]:
        return self.events(wildcards)[:1]

    def predictions(self, wildcards: Wildcards) -> list[str]:
        """Imported predictions are matched as they are, as their rate may be known only from the annotations."""
        row = self.imported.get((wildcards.system, wildcards.clip))
        return as_input(row.path) if row else [clip_file(wildcards.clip, f"events/{wildcards.system}.json")]

    def predictions_digest(self, wildcards: Wildcards) -> str | None:
        row = self.imported.get((wildcards.system, wildcards.clip))
        return digest(row.path) if row else None

    def event_files(self, clip: ClipRow) -> dict[str, str]:
        return {system: clip_file(clip.clip, f"events/{system}.json") for system in self.systems_of(clip)}

    def match_files(self, clip: ClipRow) -> dict[str, str]:
        systems = self.systems_of(clip) if clip.annotations else []
        return {system: clip_file(clip.clip, f"matches/{system}.csv") for system in systems}

    def other_files(self, clip: ClipRow) -> dict[str, str]:
        """The clip's outputs that are not one system's, by role."""
        found = bool(self.systems_of(clip))
        wanted = {
            ("track", "ball.csv"): self.is_tracked(clip),
            ("poses", "poses.npz"): self.is_posed(clip),
            ("rallies", "rallies.csv"): found,
            ("bounces", "bounces.csv"): found and clip.court and self.is_tracked(clip),
        }
        return {role: clip_file(clip.clip, name) for (role, name), is_wanted in wanted.items() if is_wanted}

    def event_targets(self) -> list[str]:
        files = (of(clip) for clip in self.rows.values() for of in (self.event_files, self.other_files))
        return [path for by_name in files for path in by_name.values()]

    @cached_property
    def results(self) -> list[dict[str, Any]]:
        """Each system on each annotated clip, in the order of the systems."""
        results = [
            {"system": system, "clip": clip.clip, "split": clip.split, "camera": clip.camera, "path": path}
            for clip in self.rows.values()
            for system, path in self.match_files(clip).items()
        ]
        return sorted(results, key=lambda result: self.systems.index(str(result["system"])))

    @cached_property
    def annotated_twice(self) -> dict[str, str]:
        return {name: clip_file(name, "agreement.csv") for name, clip in self.rows.items() if clip.annotations2}

    @cached_property
    def ball_labels(self) -> dict[str, str]:
        """By clip, the annotations that also give the position of a ball that was tracked without them."""
        return {
            name: clip.annotations
            for name, clip in self.rows.items()
            if self.is_tracked(clip) and clip.annotations and clip.annotations != clip.track
            if not is_generated(clip.annotations) and has_ball_labels(Path(clip.annotations))
        }

    def evaluation_tables(self) -> dict[str, str]:
        names = ["scores", "scores_raw", "confusions", "offsets", "sweep", "differences"] if self.results else []
        names += ["agreement"] * bool(self.annotated_twice) + ["ball_scores"] * bool(self.ball_labels)
        return {name: f"results/evaluation/{name}.csv" for name in names}
