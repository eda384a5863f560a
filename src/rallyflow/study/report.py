"""Gather the files that the study's report is made of."""

from functools import cache

from rallyflow.report.contents import ClipContents, Contents, MotionContents
from rallyflow.sheets.reading import is_generated
from rallyflow.sheets.rows import ClipRow, MotionRow, SheetRow
from rallyflow.study import outputs
from rallyflow.study.outputs import Output, files_of_row
from rallyflow.study.playback import address_of
from rallyflow.study.study import Study
from rallyflow.study.systems import exposure, systems_of

CLIP_FILES = {
    "probe": outputs.PROBE,
    "timeline": outputs.TIMELINE,
    "drawing": outputs.DRAWING,
    "light_copy": outputs.LIGHT_COPY,
    "overlay": outputs.OVERLAY,
    "track": outputs.TRACK_TABLE,
    "poses": outputs.POSES,
    "rallies": outputs.RALLIES,
    "bounces": outputs.BOUNCES,
    "points": outputs.POINTS,
    "shots": outputs.SHOTS,
    "match": outputs.MATCH,
    "positions": outputs.POSITIONS,
    "court": outputs.COURT,
    "court_picture": outputs.COURT_PICTURE,
}
"""The result files of a clip that the report reads, by the name under which the page looks each up."""
MOTION_FILES = {
    "metrics": outputs.METRICS,
    "diagnosis": outputs.DIAGNOSIS,
    "forces": outputs.FORCES,
    "stroke_video": outputs.STROKE_VIDEO,
    "angles": outputs.ANGLES,
    "load_charts": outputs.LOAD_CHARTS,
    "force_plot": outputs.FORCE_PLOT,
    "charts": outputs.CHARTS,
    "view": outputs.VIEW,
    "simulation": outputs.SIMULATION,
}
"""The result files of a motion that the report reads, by the name under which the page looks each up."""
STUDY_FILES = outputs.EVALUATION_TABLES | {f"motion_{name}": path for name, path in outputs.PLAUSIBILITY_TABLES.items()}
"""The tables of the whole study that the report reads, by the name under which the page looks each up."""
SHARED_SETTINGS = ("seed", "matching")
"""The sections of the config that a shared report states. Others may name folders and servers."""


@cache
def report_contents(study: Study) -> Contents:
    """The files and settings of a study's report, with the warnings that are known before any job has run."""
    return Contents(
        clips=[_clip(study, clip) for clip in study.clips],
        motions=[_motion(study, motion) for motion in study.motions],
        files=_by_role(study, None, STUDY_FILES),
        results=files_of_row(study, None),
        warnings=study.warnings,
        config=study.config.model_dump(mode="json"),
        left_out=study.sheets.refused,
        workbook=next(iter(outputs.WORKBOOK.paths(study)), None),
    )


@cache
def shared_contents(study: Study) -> Contents:
    """The files and settings of the report to share. It names no local folder, and has no video of a whole clip."""
    contents = report_contents(study).model_copy(deep=True)
    contents.is_shared = True
    contents.config = {key: contents.config[key] for key in SHARED_SETTINGS}
    contents.left_out = [sentence.partition(": ")[0] for sentence in contents.left_out]
    for clip in contents.clips:
        whole = {clip.files.pop(role) for role in ("light_copy", "overlay") if role in clip.files}
        clip.video, clip.results = None, [path for path in clip.results if path not in whole]
    return contents


def results_of(contents: Contents) -> list[str]:
    return [path for part in contents.parts for path in part.results]


def _clip(study: Study, clip: ClipRow) -> ClipContents:
    systems = systems_of(study, clip)
    return ClipContents(
        name=clip.clip,
        camera=clip.camera,
        split=clip.split,
        start=clip.start or 0,
        stated={"fps": clip.fps, "width": clip.width, "height": clip.height},
        synthetic=_is_synthetic(clip),
        video=address_of(clip.video) if clip.video else None,
        is_annotated=bool(clip.annotations),
        names=clip.names,
        files=_by_role(study, clip, CLIP_FILES),
        results=files_of_row(study, clip),
        events={system: outputs.EVENTS.format(clip=clip.clip, system=system) for system in systems},
        tables=outputs.EVENTS_TABLE.by_system(study, clip),
        matches=outputs.MATCHES.by_system(study, clip),
        exposure={system: exposure(study, system, clip) for system in systems},
    )


def _motion(study: Study, motion: MotionRow) -> MotionContents:
    return MotionContents(
        name=motion.motion,
        method=motion.method,
        action=motion.action,
        synthetic=_is_synthetic(study.sheets.clips[motion.clip] if motion.clip else motion),
        files=_by_role(study, motion, MOTION_FILES),
        results=files_of_row(study, motion),
    )


def _by_role(study: Study, row: ClipRow | MotionRow | None, roles: dict[str, Output]) -> dict[str, str]:
    made = outputs.outputs_of(study, "all")
    return {role: path for role, output in roles.items() if output in made for path in output.paths(study, row)}


def _is_synthetic(row: SheetRow) -> bool:
    return any(map(is_generated, row.files.values()))
