"""The event detectors that a study can name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rallyflow.errors import suggest
from rallyflow.study.detectors import (
    check_folds,
    check_spotter,
    check_vlm,
    config_error,
    fold_exposure,
    spotter_exposure,
)
from rallyflow.study.rows import ClipRow
from rallyflow.study.study import Study, Wildcards

EXPOSURES = ("never", "cross-validated", "unknown (imported)", "unknown (checkpoint)", "trained on it")
"""What a system could have seen of a clip's labels in this study, from the least to the most."""


@dataclass(frozen=True)
class System:
    """What planning needs to know of a detector. Its rule writes results/clips/{clip}/events/NAME.json."""

    runs_on: Callable[[Study, ClipRow], bool]
    """Whether the clip has the inputs that the detector needs."""
    exposure: Callable[[Study, ClipRow], str] = lambda study, clip: "never"
    """One of EXPOSURES."""
    reads_track: bool = False
    check: Callable[[Study], None] = lambda study: None
    """Raises InputError where the study's settings or install cannot run it."""
    parts: Callable[[Study, ClipRow], list[str]] = lambda study, clip: []
    """The systems whose events it is made of. They run where it needs them, also if events.systems lacks them."""


def needs_track(study: Study, name: str, clip: ClipRow) -> bool:
    """Whether the system, or any of its parts, reads the clip's ball track."""
    if _is_imported(study, name, clip) or name not in SYSTEMS or not SYSTEMS[name].runs_on(study, clip):
        return False
    return SYSTEMS[name].reads_track or any(needs_track(study, p, clip) for p in SYSTEMS[name].parts(study, clip))


def part_files(study: Study, name: str, file: str) -> Callable[[Wildcards], list[str]]:
    """An input: for each of the system's parts, this file of the job's clip, with the part's name for `{}`."""
    return lambda wildcards: [
        f"results/clips/{wildcards.clip}/{file.format(part)}"
        for part in SYSTEMS[name].parts(study, study.sheets.clips[wildcards.clip])
    ]


def _is_imported(study: Study, name: str, clip: ClipRow) -> bool:
    return (name, clip.clip) in study.sheets.predictions


def _made_of(parts: Callable[[Study, ClipRow], list[str]], check: Callable[[Study], None]) -> System:
    """It runs where all its parts have events, and has seen what any of them has."""

    def runs_on(study: Study, clip: ClipRow) -> bool:
        ours = [part for part in parts(study, clip) if not _is_imported(study, part, clip)]
        return bool(parts(study, clip)) and all(part in SYSTEMS and SYSTEMS[part].runs_on(study, clip) for part in ours)

    def exposure(study: Study, clip: ClipRow) -> str:
        seen = (
            "unknown (imported)" if _is_imported(study, part, clip) else SYSTEMS[part].exposure(study, clip)
            for part in parts(study, clip)
        )
        return max(seen, key=EXPOSURES.index)

    return System(runs_on, exposure, check=check, parts=parts)


def _routed_part(study: Study, clip: ClipRow) -> list[str]:
    routed = study.config.routed
    return [part] if (part := routed.cameras.get(clip.camera or "", routed.otherwise)) else []


def _fused_parts(study: Study, clip: ClipRow) -> list[str]:
    fused = study.config.fused
    return [fused.bounces, fused.rest] if fused.bounces and fused.rest else []


def _check_routed(study: Study) -> None:
    routed = study.config.routed
    if not routed.cameras:
        raise config_error("routed.cameras is missing. Give a system for each camera, such as {phone: rallyarb}.")
    cameras = sorted({clip.camera for clip in study.sheets.clips.values() if clip.camera})
    for camera in routed.cameras:
        if camera not in cameras:
            cure = suggest(camera, cameras) if cameras else "Fill the camera column of clips.tsv."
            raise config_error(f"routed.cameras has '{camera}', which is no clip's camera. {cure}")
    _check_parts(study, "routed", [*routed.cameras.values(), *filter(None, [routed.otherwise])])
    for clip in study.sheets.clips.values():
        if (part := _routed_part(study, clip)) and not SYSTEMS["routed"].runs_on(study, clip):
            raise study.sheets.error(clip, f"is routed to {part[0]}, which has no events for it. Route it elsewhere.")


def _check_fused(study: Study) -> None:
    fused = study.config.fused
    if not (fused.bounces and fused.rest):
        raise config_error("the system fused is made of two others. Name them as fused.bounces and fused.rest.")
    _check_parts(study, "fused", [fused.bounces, fused.rest])


def _check_parts(study: Study, name: str, parts: Iterable[str]) -> None:
    known = sorted({*SYSTEMS, *(system for system, _ in study.sheets.predictions)} - {name})
    for part in parts:
        if part not in known:
            raise config_error(f"{name} names the system '{part}'. {suggest(part, known)}")
        if part in SYSTEMS:
            SYSTEMS[part].check(study)


_DECODER = System(runs_on=lambda study, clip: clip.has_ball, reads_track=True)

SYSTEMS: dict[str, System] = {
    "rallyarb_plus": _DECODER,
    "rallyarb": _DECODER,
    "spotter": System(lambda study, clip: bool(clip.video), spotter_exposure, check=check_spotter),
    "spotter_loco": System(lambda study, clip: bool(clip.video and clip.annotations), fold_exposure, check=check_folds),
    "vlm": System(lambda study, clip: bool(clip.video), check=check_vlm),
    "routed": _made_of(_routed_part, _check_routed),
    "fused": _made_of(_fused_parts, _check_fused),
}
