"""Gather the files that the study's report is made of."""

from functools import cache

from rallyflow.report.contents import ClipContents, Contents, MotionContents
from rallyflow.sheets.reading import is_generated
from rallyflow.sheets.rows import ClipRow, MotionRow, SheetRow
from rallyflow.study import outputs
from rallyflow.study.outputs import Output, files_of_row
from rallyflow.study.study import Study
from rallyflow.study.systems import exposure, systems_of

CLIP_FILES = {
    "probe": outputs.PROBE,
    "timeline": outputs.TIMELINE,
    "video": outputs.OVERLAY,
    "track": outputs.TRACK_TABLE,
    "poses": outputs.POSES,
    "rallies": outputs.RALLIES,
    "bounces": outputs.BOUNCES,
    "shots": outputs.SHOTS,
    "positions": outputs.POSITIONS,
    "court": outputs.COURT,
    "court_picture": outputs.COURT_PICTURE,
}
MOTION_FILES = {
    "metrics": outputs.METRICS,
    "diagnosis": outputs.DIAGNOSIS,
    "forces": outputs.FORCES,
    "force_plot": outputs.FORCE_PLOT,
    "animation": outputs.ANIMATION,
    "simulation": outputs.SIMULATION,
}
STUDY_FILES = outputs.EVALUATION_TABLES | {f"motion_{name}": path for name, path in outputs.PLAUSIBILITY_TABLES.items()}
"""Each of the three is by the role that the page knows a file by."""


@cache
def report_contents(study: Study) -> Contents:
    """Its warnings are those known before any job. The jobs' own are in the records of each part's `results`."""
    return Contents(
        clips=[_clip(study, clip) for clip in study.clips],
        motions=[_motion(study, motion) for motion in study.motions],
        files=_by_role(study, None, STUDY_FILES),
        results=files_of_row(study, None),
        warnings=study.warnings,
        config=study.config.model_dump(mode="json"),
        left_out=study.sheets.refused,
    )


def _clip(study: Study, clip: ClipRow) -> ClipContents:
    systems = systems_of(study, clip)
    return ClipContents(
        name=clip.clip,
        camera=clip.camera,
        split=clip.split,
        start=clip.start or 0,
        stated={"fps": clip.fps, "width": clip.width, "height": clip.height},
        synthetic=_is_synthetic(clip),
        annotations=clip.annotations,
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
    return {role: path for role, output in roles.items() for path in output.paths(study, row)}


def _is_synthetic(row: SheetRow) -> bool:
    return any(map(is_generated, row.files.values()))
