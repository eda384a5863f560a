"""Every file that the workflow makes: its path, and the rows or studies that get it.

Rules, targets, the report and the setting aside of old results all take their paths from here.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

from rallyflow.ball.files import has_ball_labels
from rallyflow.events.formats import original_of
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.players.weights import MODEL_FILE
from rallyflow.sheets.reading import is_generated
from rallyflow.sheets.rows import ANNOTATIONS, ClipRow, MotionRow
from rallyflow.study.playback import needs_light_copy
from rallyflow.study.provenance import DOWNLOADS
from rallyflow.study.spotter import CROSS_VALIDATED
from rallyflow.study.study import Study, Wildcards, one_of
from rallyflow.study.systems import is_read, runs, systems_of, with_parts

OUTPUTS: list["Output"] = []
WILDCARDS = {"clip": "[^/]+", "piece": r"\d+", "motion": "[^/]+", "system": "[^/]+"}
"""The regular expression of each Snakemake wildcard, in the order in which a task's name has them."""


class Output(str):
    """The path of one kind of workflow output, with the wildcards `clip`, `piece`, `system` or `motion`."""

    wanted: Callable[[Study, Any], Any]
    """A function that says whether a default run makes this output, given the study and a row (None for a file of the
    whole study). For a path with `system`, it gives the systems' names."""
    category: str | None
    """The heading under which Snakemake's `--report` shows the file, if it does."""

    def __new__(
        cls,
        path: str,
        wanted: Callable[[Study, Any], Any] = lambda study, row: True,
        folder: str = "results",
        category: str | None = None,
    ) -> Self:
        output = super().__new__(cls, f"{folder}/{path}")
        output.wanted, output.category = wanted, category
        OUTPUTS.append(output)
        return output

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """Pickle the path as plain text, which is all that a job needs."""
        return str, (str.__str__(self),)

    def of(self, system: str) -> "Output":
        """This output's path with its wildcard `system` set to an event detector's name."""
        filled = str.__new__(Output, self.replace("{system}", system))
        filled.category = self.category
        return filled

    def by_system(self, study: Study, clip: ClipRow) -> dict[str, str]:
        return {system: self.format(clip=clip.clip, system=system) for system in self.wanted(study, clip)}

    def paths(self, study: Study, row: ClipRow | MotionRow | None = None) -> list[str]:
        """The paths of this output that a sheet's row gets, or the study as a whole."""
        if isinstance(row, ClipRow) and "{system}" in self:
            return list(self.by_system(study, row).values())
        return [self.format_map(vars(row) if row else {})] if self.wanted(study, row) else []

    def if_made(self, study: Study) -> Callable[[Wildcards], list[str]]:
        """A rule's input function that lists this output for the job's row, or nothing if that row gets none."""
        return lambda wildcards: self.paths(study, study.row(wildcards))


def has_video(study: Study, clip: ClipRow) -> bool:
    return bool(clip.video)


def is_tracked(study: Study, clip: ClipRow) -> bool:
    """Whether a clip gets a ball track. A video is not tracked if no event detector reads one."""
    return bool(clip.track or clip.detections) or is_read(study, clip, "track")


def is_detected(study: Study, clip: ClipRow) -> bool:
    return is_tracked(study, clip) and not (clip.track or clip.detections)


def is_heard(study: Study, clip: ClipRow) -> bool:
    return bool(clip.video) and (is_detected(study, clip) or is_read(study, clip, "sound"))


def is_posed(study: Study, clip: ClipRow) -> bool:
    """Whether a clip's player poses are given to the event detectors and shown in the report."""
    useful = is_tracked(study, clip) or clip.poses or is_read(study, clip, "poses")
    return study.config.events.poses and bool(useful) and bool(clip.video or clip.clip in study.pose_files)


def is_lifted(study: Study, clip: ClipRow) -> bool:
    return any(motion.clip == clip.clip for motion in study.motions)


def is_stroke(study: Study, motion: MotionRow) -> bool:
    return bool(motion.shot)


def is_mapped(study: Study, clip: ClipRow) -> bool:
    return bool(clip.video or clip.court)


def has_cameras(study: Study, clip: ClipRow) -> bool:
    """Whether a clip gets court cameras.

    Without a video, typed corners need a track to tell the size and the frames.
    """
    return bool(clip.video or (clip.court and is_tracked(study, clip)))


def has_events(study: Study, clip: ClipRow) -> bool:
    return bool(clip.annotations or systems_of(study, clip))


def has_flights(study: Study, clip: ClipRow) -> bool:
    return has_cameras(study, clip) and is_tracked(study, clip) and bool(systems_of(study, clip))


def has_corrected_flights(study: Study, clip: ClipRow) -> bool:
    return has_cameras(study, clip) and is_tracked(study, clip) and bool(clip.annotations)


def has_highlights(study: Study, clip: ClipRow) -> bool:
    return has_video(study, clip) and has_events(study, clip)


def has_light_copy(study: Study, clip: ClipRow) -> bool:
    return needs_light_copy(clip, PLAYBACK.format(clip=clip.clip))


def scored_systems(study: Study, clip: ClipRow) -> list[str]:
    return systems_of(study, clip) if clip.annotations else []


def runs_spotter(study: Study, clip: ClipRow, name: str) -> bool:
    return name in with_parts(study, clip) and runs(study, name, clip)


@cache
def ball_labels(study: Study) -> dict[str, str]:
    """By clip, the annotations file that also labels the ball's position, by which its track is scored.

    They still do when the editor has put a corrected copy of their events in their place.
    """
    labels = {}
    for clip in study.clips:
        if clip.annotations and not is_generated(clip.annotations) and is_tracked(study, clip):
            path = Path(clip.annotations)
            name = (path.parent == ANNOTATIONS and original_of(path)) or clip.annotations
            if name and name != clip.track and has_ball_labels(Path(name)):
                labels[clip.clip] = name
    return labels


def _is_scored(study: Study, _: None) -> bool:
    return any(scored_systems(study, clip) for clip in study.clips)


def _trains_spotter(study: Study, _: None) -> bool:
    return not study.config.spotter.checkpoint and any(runs_spotter(study, clip, "spotter") for clip in study.clips)


def is_simulated(study: Study) -> bool:
    return study.config.physics.preset != "checks"


@cache
def _follows_protocol(study: Study) -> bool:
    """Whether each motion is simulated once more under a fixed protocol, for the table that compares methods."""
    return study.config.physics.preset == "fast" and any(motion.method for motion in study.motions)


def _on_demand(study: Study, _: None) -> bool:
    """Always false: the condition of an output that is made only where another job reads it."""
    return False


PROBE = Output("clips/{clip}/video.json", has_video)
TIMELINE = Output("clips/{clip}/timeline.npz", has_video)
ONSETS = Output("clips/{clip}/onsets.npz", is_heard)
CAMERAS = Output("clips/{clip}/cameras.npz", has_cameras)
COURT = Output("clips/{clip}/court.csv", has_cameras)
COURT_PICTURE = Output("clips/{clip}/court.jpg", has_video, category="Clips")
DETECTIONS = Output("clips/{clip}/detections.csv", is_detected)
DETECTIONS_SIDECAR = Output("clips/{clip}/detections.json", is_detected)
TRACK = Output("clips/{clip}/track.npz", is_tracked)
TRACK_TABLE = Output("clips/{clip}/ball.csv", is_tracked)
TRACK_SIDECAR = Output("clips/{clip}/ball.json", is_tracked)
PLAY = Output("clips/{clip}/play.csv", is_tracked)
POSES = Output("clips/{clip}/poses.npz", lambda study, clip: is_posed(study, clip) or is_lifted(study, clip))
FOLD = Output("clips/{clip}/spotter_loco.pt", lambda study, clip: runs_spotter(study, clip, CROSS_VALIDATED))
EVENTS = Output("clips/{clip}/events/{system}.json", with_parts)
EVENTS_TABLE = Output("clips/{clip}/events/{system}.csv", with_parts, category="Clips")
MATCHES = Output("clips/{clip}/matches/{system}.csv", scored_systems)
ANNOTATOR_MATCHES = Output("clips/{clip}/agreement.csv", lambda study, clip: clip.annotations2)
RALLIES = Output("clips/{clip}/rallies.csv", has_events, category="Clips")
FLIGHTS = Output("clips/{clip}/flights.npz", has_flights)
CORRECTED_FLIGHTS = Output("clips/{clip}/corrected_flights.npz", has_corrected_flights)
BOUNCES = Output("clips/{clip}/bounces.csv", is_mapped, category="Clips")
SHOTS = Output("clips/{clip}/shots.csv", category="Clips")
POINTS = Output("clips/{clip}/points.csv", category="Clips")
EVIDENCE = Output("clips/{clip}/evidence.json")
MATCH = Output("clips/{clip}/match.json")
POSITIONS = Output("clips/{clip}/positions.csv", lambda study, clip: has_cameras(study, clip) and is_posed(study, clip))
DRAWING = Output("clips/{clip}/drawing.js", has_video)
PLAYBACK = Output("clips/{clip}/playback.json", has_video)
LIGHT_COPY = Output("clips/{clip}/light_copy.mp4", has_light_copy)
OVERLAY = Output("clips/{clip}/overlay.mp4", has_video)
HIGHLIGHTS = Output("clips/{clip}/highlights.mp4", has_highlights)
STATISTICS = Output("statistics.csv", lambda study, _: study.clips, category="Clips")
WORKBOOK = Output("matches.xlsx", lambda study, _: study.clips)

PIECE_TIMELINE = Output("clips/{clip}/pieces/{piece}/timeline.npz", _on_demand)
PIECE_DETECTIONS = Output("clips/{clip}/pieces/{piece}/detections.npz", _on_demand)
PIECE_POSES = Output("clips/{clip}/pieces/{piece}/poses.npz", _on_demand)
PIECE_LINE_UPS = Output("clips/{clip}/pieces/{piece}/line_ups.json", _on_demand)
PIECE_OVERLAY = Output("clips/{clip}/pieces/{piece}/overlay.mp4", _on_demand)
PIECE_LIGHT_COPY = Output("clips/{clip}/pieces/{piece}/light_copy.mp4", _on_demand)
PIECE_PLAY = Output("clips/{clip}/pieces/{piece}/play.mp4", _on_demand)

SCORE_TABLES = {
    name: Output(f"evaluation/{name}.csv", _is_scored, category="Evaluation")
    for name in ("scores", "scores_raw", "confusions", "offsets", "sweep", "differences")
}
AGREEMENT = Output(
    "evaluation/agreement.csv", lambda study, _: any(clip.annotations2 for clip in study.clips), category="Evaluation"
)
BALL_SCORES = Output("evaluation/ball_scores.csv", lambda study, _: ball_labels(study), category="Evaluation")
EVALUATION_TABLES = SCORE_TABLES | {"agreement": AGREEMENT, "ball_scores": BALL_SCORES}

MOTION = Output("motions/{motion}/input.npz")
STROKE = Output("motions/{motion}/shot.csv", is_stroke)
STROKE_VIDEO = Output("motions/{motion}/stroke.mp4", is_stroke)
GROUND = Output("motions/{motion}/ground.npz")
CLEAN_MOTION = Output("motions/{motion}/clean.npz")
REFERENCE = Output("motions/{motion}/reference.npz")
SIMULATION = Output("motions/{motion}/simulation.npz")
METRICS = Output("motions/{motion}/metrics.json", category="Motions")
DIAGNOSIS = Output("motions/{motion}/diagnosis.png", category="Motions")
FORCES = Output("motions/{motion}/forces.csv")
ABOUT_FORCES = Output("motions/{motion}/forces.json")
ANGLES = Output("motions/{motion}/angles.csv")
LOAD_CHARTS = Output("motions/{motion}/loads.js")
EXPORTS = {
    "trc": Output("motions/{motion}/joints.trc"),
    "mot": Output("motions/{motion}/ground_forces.mot"),
    "bvh": Output("motions/{motion}/motion.bvh"),
}
FORCE_PLOT = Output("motions/{motion}/forces.png", category="Motions")
CHARTS = Output("motions/{motion}/charts.js")
VIEW = Output("motions/{motion}/view.js")
ANIMATION = Output("motions/{motion}/animation.mp4")
PROTOCOL_SCORES = Output("motions/{motion}/protocol.json", lambda study, _: _follows_protocol(study))
PLAUSIBILITY_TABLES = {
    name: Output(f"plausibility/{name}.csv", lambda study, _: study.motions, category="Plausibility")
    for name in ("scores", "by_method", "by_action", "differences", "correlations")
}
METHODS_LATEX = Output("plausibility/by_method.tex", lambda study, _: study.motions, category="Plausibility")

SPOTTER = Output("spotter/spotter.pt", _trains_spotter)
BACKBONE = Output("weights/spotter_backbone.pt", _on_demand, DOWNLOADS)
POSE_MODEL = Output(f"weights/{MODEL_FILE}", _on_demand, DOWNLOADS)
DEMO_VIDEO = Output("demo/rally.mp4", _on_demand)
DEMO_ANNOTATIONS = Output("demo/rally.json", _on_demand)
DEMO_MOTION = Output("demo/sound.npy", _on_demand)
DEMO_TWIN = Output("demo/twin.npy", _on_demand)
REPORT = Output("report.html")

SHARED_REPORT = Output("share/report.html")
SHARED_PLAY = Output("share/clips/{clip}/play.mp4", has_video)
SHARED_OF_CLIP = {
    "drawing": Output("share/clips/{clip}/drawing.js", has_video),
    "court_picture": Output("share/clips/{clip}/court.jpg", has_video),
}
SHARED_OF_MOTION = {
    "view": Output("share/motions/{motion}/view.js"),
    "charts": Output("share/motions/{motion}/charts.js"),
    "load_charts": Output("share/motions/{motion}/loads.js"),
}
"""A motion's files that are copied beside the shared report, by the role that the page knows them by."""
SCREENED = (MOTION, STROKE, STROKE_VIDEO, METRICS, VIEW, SHARED_OF_MOTION["view"])
"""The outputs that a motion gets under the physics preset `checks`, which runs no simulation."""

TARGETS = {
    "evaluation": list(EVALUATION_TABLES.values()),
    "events": [COURT, TRACK_TABLE, POSES, EVENTS, EVENTS_TABLE, RALLIES, BOUNCES, SHOTS, POINTS, STATISTICS, WORKBOOK],
    "plausibility": [*PLAUSIBILITY_TABLES.values(), METHODS_LATEX],
    "highlights": [HIGHLIGHTS],
    "overlay": [OVERLAY],
    "animations": [ANIMATION],
    "share": [SHARED_REPORT, SHARED_PLAY, *SHARED_OF_CLIP.values(), *SHARED_OF_MOTION.values()],
    "exports": list(EXPORTS.values()),
    "all": OUTPUTS,
}


def on_request(study: Study) -> list[Output]:
    """The outputs that a default run does not make, but keeps for as long as they are up to date."""
    overlay = [] if study.config.video.overlay else [OVERLAY]
    return [HIGHLIGHTS, ANIMATION, *TARGETS["share"], *TARGETS["exports"], *overlay]


@cache
def outputs_of(study: Study, target: str) -> list[Output]:
    outputs = [output for output in TARGETS[target] if "{motion}" not in output or rows_of(study, output)]
    return [output for output in outputs if target != "all" or output not in on_request(study)]


def rows_of(study: Study, output: Output) -> Iterable[ClipRow | MotionRow | None]:
    if "{motion}" in output:
        return study.motions if is_simulated(study) or output in SCREENED else []
    return study.clips if "{clip}" in output else [None]


def files_of(study: Study, outputs: Iterable[Output]) -> Iterator[str]:
    """The paths of these kinds of output that a study gets, over all its rows."""
    return (path for output in outputs for row in rows_of(study, output) for path in output.paths(study, row))


def files_of_row(study: Study, row: ClipRow | MotionRow | None) -> list[str]:
    """The paths of all outputs of a sheet's row; for None, those of the study as a whole, but for the report."""
    wildcard = "{clip}" if isinstance(row, ClipRow) else "{motion}"
    outputs = [output for output in outputs_of(study, "all") if (wildcard in output if row else "{" not in output)]
    return [path for output in outputs if output is not REPORT for path in output.paths(study, row)]


def path_pattern(path: str, constraints: Mapping[str, str]) -> re.Pattern[str]:
    """A regular expression that matches the files of a path with wildcards, with a group for each wildcard."""
    groups = {name: f"(?P<{name}>{admitted})" for name, admitted in (WILDCARDS | dict(constraints)).items()}
    return re.compile(re.escape(path).replace(r"\{", "{").replace(r"\}", "}").format_map(groups))


def is_output(path: str) -> bool:
    """Whether the workflow makes a file at this path, in any study."""
    return any(pattern.fullmatch(path) for pattern in _patterns())


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [path_pattern(output, {"system": one_of(SYSTEMS)}) for output in OUTPUTS]
