"""A study's settings: config/config.yaml, under whatever the command line sets."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, ValidationError, field_validator
from snakemake.utils import update_config

from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.court.settings import CourtSettings
from rallyflow.detectors.settings import FusedSettings, RoutedSettings, SpotterSettings, VlmSettings
from rallyflow.errors import InputError, explain
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.settings import RallyArbPlusSettings, RallyArbSettings
from rallyflow.files import read_text
from rallyflow.motion.settings import CleaningSettings
from rallyflow.physics.settings import PhysicsSettings
from rallyflow.players.settings import PlayerSettings
from rallyflow.settings import Settings


class EventSettings(Settings):
    systems: tuple[str, ...] = ("rallyarb_plus", "rallyarb")
    """The detectors to run. The first is drawn on the videos. Those of predictions.tsv are always scored too."""
    poses: bool = True
    """Whether to find the players' poses for the decoders. Without them a video takes a fraction of the time."""

    @field_validator("systems", mode="before")
    @classmethod
    def _one_is_a_list(cls, systems: Any) -> Any:
        return [systems] if isinstance(systems, str) else systems


class Config(Settings):
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Of the simulation's search, the bootstrap, triangulation and training."""
    detection: DetectionSettings = DetectionSettings()
    tracking: TrackingSettings = TrackingSettings()
    players: PlayerSettings = PlayerSettings()
    events: EventSettings = EventSettings()
    rallyarb: RallyArbSettings = RallyArbSettings()
    rallyarb_plus: RallyArbPlusSettings = RallyArbPlusSettings()
    spotter: SpotterSettings = SpotterSettings()
    vlm: VlmSettings = VlmSettings()
    routed: RoutedSettings = RoutedSettings()
    fused: FusedSettings = FusedSettings()
    matching: MatchSettings = MatchSettings()
    court: CourtSettings = CourtSettings()
    cleaning: CleaningSettings = CleaningSettings()
    physics: PhysicsSettings = PhysicsSettings()


def read_config(study: Path, overrides: Mapping[str, Any], already_read: Iterable[str | Path] = ()) -> Config:
    """A file that Snakemake has `already_read` may be a parent workflow's, which passes our part in `overrides`."""
    path = study / "config" / "config.yaml"
    is_ours = path.exists() and path.resolve() not in {Path(file).resolve() for file in already_read}
    values = _read_yaml(path) if is_ours else {}
    update_config(values, _without_empty_headings(overrides))
    try:
        config = Config.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{path}{' or the command line' if overrides else ''}: {explain(error)}") from error
    for section, settings in config:
        if (weights := getattr(settings, "weights", None)) and not (study / weights).exists():
            raise InputError(f"{path}: {section}.weights is '{weights}', which does not exist. Mend the path.")
    return config


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        stored = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not valid YAML. Mend this:\n{error}") from error
    if not isinstance(stored, dict | None):
        raise InputError(f"{path}: holds no settings. Write one to a line, such as 'seed: 1'.")
    return _without_empty_headings(stored or {})


def _without_empty_headings(values: Mapping[str, Any]) -> dict[str, Any]:
    """A heading whose lines are all commented out reads as None."""
    return {key: value for key, value in values.items() if value is not None}
