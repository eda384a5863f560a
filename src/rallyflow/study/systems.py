"""Which event detectors (systems) run on which clips of a study, what each needs, and which labels it has seen."""

from functools import cache

from rallyflow.errors import InputError, suggest
from rallyflow.events.systems.registry import SYSTEMS, section_of
from rallyflow.events.systems.system import System
from rallyflow.sheets.reading import MAX_FAULTS
from rallyflow.sheets.rows import ClipRow
from rallyflow.study import spotter
from rallyflow.study.config import config_error
from rallyflow.study.study import Study

EXPOSURES = ("never", "cross-validated", "unknown (imported)", "unknown (checkpoint)", "trained on it")
"""The degrees to which an event detector could have seen a clip's labels in training, from the least to the most."""


def system_named(study: Study, name: str) -> System:
    """One of our event detectors by its name, with the study's settings."""
    return getattr(study.config, section_of(SYSTEMS[name]))


@cache
def system_names(study: Study) -> list[str]:
    """The names of a study's event detectors: those of `events.systems`, then those that only predictions.tsv has."""
    return list(dict.fromkeys([*study.config.events.systems, *(system for system, _ in study.sheets.predictions)]))


@cache
def systems_of(study: Study, clip: ClipRow) -> list[str]:
    """The names of the event detectors whose events are shown and scored on this clip."""
    listed = study.config.events.systems
    return [s for s in system_names(study) if is_imported(study, s, clip) or (s in listed and runs(study, s, clip))]


@cache
def with_parts(study: Study, clip: ClipRow) -> list[str]:
    """The names of a clip's event detectors, and of those that they combine, which run even if not listed."""
    names = list(systems_of(study, clip))
    for name in names:
        names += [part for part in parts_of(study, name, clip) if part not in names]
    return names


def parts_of(study: Study, name: str, clip: ClipRow) -> list[str]:
    is_ours = name in SYSTEMS and not is_imported(study, name, clip)
    return system_named(study, name).parts(clip.camera) if is_ours else []


def is_imported(study: Study, name: str, clip: ClipRow) -> bool:
    return (name, clip.clip) in study.sheets.predictions


def runs(study: Study, name: str, clip: ClipRow) -> bool:
    """Whether our own event detector runs on a clip: that has its inputs, and no imported events replace it."""
    if name not in SYSTEMS or is_imported(study, name, clip):
        return False
    parts = parts_of(study, name, clip)
    available = {
        "track": clip.has_ball,
        "poses": True,
        "sound": True,
        "court": True,
        "video": clip.video,
        "checkpoint": name != spotter.CROSS_VALIDATED or clip.annotations,
        "parts": parts and all(is_imported(study, part, clip) or runs(study, part, clip) for part in parts),
    }
    return all(available[needed] for needed in SYSTEMS[name].reads)


def is_read(study: Study, clip: ClipRow, needed: str) -> bool:
    """Whether any event detector that runs on the clip reads this input, such as "track" or "sound"."""
    return any(runs(study, name, clip) and needed in SYSTEMS[name].reads for name in with_parts(study, clip))


def exposure(study: Study, name: str, clip: ClipRow) -> str:
    """What an event detector, or any that it combines, could have seen of a clip's labels, from EXPOSURES."""
    if is_imported(study, name, clip):
        return "unknown (imported)"
    if "checkpoint" in SYSTEMS[name].reads:
        return spotter.exposure(study, name, clip)
    seen = (exposure(study, part, clip) for part in parts_of(study, name, clip))
    return max(seen, key=EXPOSURES.index, default="never")


def check_systems(study: Study) -> None:
    """Refuse an event detector that is unknown, or that the study's settings or this install cannot run."""
    for name in study.config.events.systems:
        try:
            _check_system(study, name, "events.systems has")
        except InputError as error:  # What a system lacks may stand in a row that was refused.
            raise InputError("\n".join([*study.sheets.refused[:MAX_FAULTS], str(error)])) from error


def _check_system(study: Study, name: str, named_by: str) -> None:
    known = {*SYSTEMS, *(system for system, _ in study.sheets.predictions)}
    if name not in known:
        raise config_error(f"{named_by} '{name}'. {suggest(name, sorted(known))}")
    if name not in SYSTEMS:
        return
    system = system_named(study, name)
    try:
        system.check()
    except InputError as error:
        raise config_error(str(error)) from error
    for part in system.every_part():
        _check_system(study, part, f"{name} names the system")
    if "checkpoint" in system.reads:
        spotter.check_training(study, name)
    if name == "routed":
        _check_routes(study)


def _check_routes(study: Study) -> None:
    cameras = sorted({clip.camera for clip in study.sheets.clips.values() if clip.camera})
    for camera in study.config.routed.cameras:
        if camera not in cameras and not study.sheets.refused:  # A refused row may have that camera.
            cure = suggest(camera, cameras) if cameras else "Fill the camera column of clips.tsv."
            raise config_error(f"routed.cameras has '{camera}', which is no clip's camera. {cure}")
    for clip in study.sheets.clips.values():
        if (parts := parts_of(study, "routed", clip)) and not runs(study, "routed", clip):
            raise study.sheets.error(clip, f"is routed to {parts[0]}, which has no events for it. Route it elsewhere.")
