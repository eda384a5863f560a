"""Gather the files that the study's report is made of."""

from rallyflow.report.contents import ClipContents, Contents, MotionContents
from rallyflow.study.clips import Clips, clip_file
from rallyflow.study.motions import Motions, motion_file
from rallyflow.study.rows import ClipRow, MotionRow, SheetRow
from rallyflow.study.sheets import is_generated
from rallyflow.study.systems import SYSTEMS

VIDEO_FILES = {"video": "overlay.mp4", "probe": "video.json"}
MOTION_FILES = {
    "metrics": "metrics.json",
    "diagnosis": "diagnosis.png",
    "animation": "animation.mp4",
    "simulation": "simulation.npz",
}
MOTION_STAGES = ("input", "reference", "simulation", "metrics")


def report_contents(clips: Clips, motions: Motions) -> Contents:
    return Contents(
        clips=[_clip(clips, clip) for clip in clips.rows.values()],
        motions=[_motion(clips, motion) for motion in motions.rows.values()],
        files=clips.evaluation_tables() | motions.tables(),
        warnings=["results/evaluation/warnings.txt"] if clips.results else [],
        config=clips.study.config.model_dump(mode="json"),
    )


def _clip(clips: Clips, clip: ClipRow) -> ClipContents:
    files, events, matches = clips.other_files(clip), clips.event_files(clip), clips.match_files(clip)
    stages = [role for role in ("track", "poses", "bounces") if role in files] + ["video"] * bool(clip.video)
    stages += ["agreement"] * bool(clip.annotations2)
    stages += [f"events/{system}" for system in events] + [f"matches/{system}" for system in matches]
    return ClipContents(
        name=clip.clip,
        camera=clip.camera,
        split=clip.split,
        start=clip.start or 0,
        stated={"fps": clip.fps, "width": clip.width, "height": clip.height},
        synthetic=_is_synthetic(clip),
        files=files | {role: clip_file(clip.clip, name) for role, name in VIDEO_FILES.items() if clip.video},
        events=events,
        matches=matches,
        exposure={
            system: SYSTEMS[system].exposure(clips.study, clip) if clips.runs(system, clip) else "unknown (imported)"
            for system in events
        },
        warnings=[clip_file(clip.clip, f"warnings/{stage}.txt") for stage in stages],
    )


def _motion(clips: Clips, motion: MotionRow) -> MotionContents:
    return MotionContents(
        name=motion.motion,
        method=motion.method,
        action=motion.action,
        synthetic=_is_synthetic(clips.rows[motion.clip] if motion.clip else motion),
        files={role: motion_file(motion.motion, name) for role, name in MOTION_FILES.items()},
        warnings=[motion_file(motion.motion, f"warnings/{stage}.txt") for stage in MOTION_STAGES],
    )


def _is_synthetic(row: SheetRow) -> bool:
    return any(map(is_generated, row.files.values()))
