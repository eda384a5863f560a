"""A study's settings: config/config.yaml, under whatever the command line sets."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field, ValidationError, create_model, field_validator
from snakemake.utils import update_config

from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.court.settings import CourtSettings
from rallyflow.device import Device
from rallyflow.errors import InputError, explain
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.systems.registry import SYSTEMS, section_of
from rallyflow.files import read_yaml
from rallyflow.motion.settings import CleaningSettings, SmplSettings
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.players.settings import PlayerSettings
from rallyflow.settings import Settings
from rallyflow.video.settings import VideoSettings


class EventSettings(Settings):
    systems: tuple[str, ...] = ("rallyarb_plus", "rallyarb")
    """The detectors to run. The first is drawn on the videos. Those of predictions.tsv are always scored too."""
    poses: bool = True
    """Whether to pose the players for event detection. Without poses a video takes a fraction of the time."""

    @field_validator("systems", mode="before")
    @classmethod
    def _one_is_a_list(cls, systems: Any) -> Any:
        return [systems] if isinstance(systems, str) else systems


class _FixedSections(Settings):
    seed: int = Field(default=0, ge=0, lt=2**31)
    """The random seed of the `paper` search, the bootstrap, triangulation and training."""
    device: Device = "auto"
    """Where the spotter and MuJoCo Warp run: `auto` is `cuda` where that works, and else `cpu`. `mps` is untried."""
    video: VideoSettings = VideoSettings()
    detection: DetectionSettings = DetectionSettings()
    tracking: TrackingSettings = TrackingSettings()
    players: PlayerSettings = PlayerSettings()
    events: EventSettings = EventSettings()
    matching: MatchSettings = MatchSettings()
    court: CourtSettings = CourtSettings()
    smpl: SmplSettings = SmplSettings()
    cleaning: CleaningSettings = CleaningSettings()
    physics: PhysicsSettings = PhysicsSettings()


_SYSTEM_SECTIONS: dict[str, Any] = {name: (kind, kind()) for name, kind in SYSTEMS.items() if section_of(kind) == name}

if TYPE_CHECKING:

    class Config(_FixedSections):
        def __getattr__(self, system: str) -> Any: ...

else:
    Config = create_model("Config", __base__=_FixedSections, **_SYSTEM_SECTIONS)


def config_error(message: str) -> InputError:
    return InputError(f"config/config.yaml: {message}")


def read_config(study: Path, overrides: Mapping[str, Any], already_read: Iterable[str | Path] = ()) -> Config:
    """Read a study's config under `overrides`. A file that Snakemake has `already_read` may be a parent workflow's."""
    path = study / "config" / "config.yaml"
    is_ours = path.exists() and path.resolve() not in {Path(file).resolve() for file in already_read}
    values = _read_yaml(path) if is_ours else {}
    update_config(values, _without_empty_headings(overrides))
    try:
        config = Config.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{path}{' or the command line' if overrides else ''}: {explain(error)}") from error
    for section, settings in config:
        key = "model" if section == "smpl" else "weights"
        if (file := getattr(settings, key, None)) and not (study / file).exists():
            raise InputError(f"{path}: {section}.{key} is '{file}', which does not exist. Mend the path.")
    return config


def _read_yaml(path: Path) -> dict[str, Any]:
    stored = read_yaml(path)
    if not isinstance(stored, dict | None):
        raise InputError(f"{path}: holds no settings. Write one to a line, such as 'seed: 1'.")
    return _without_empty_headings(stored or {})


def _without_empty_headings(values: Mapping[str, Any]) -> dict[str, Any]:
    """The config's values without empty sections: a heading whose lines are all commented out reads as None."""
    return {key: value for key, value in values.items() if value is not None}
