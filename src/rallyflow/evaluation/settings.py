"""The settings for scoring predicted events against annotations. The defaults are the event benchmark's protocol."""

from pydantic import Field, field_validator

from rallyflow.settings import Settings


class MatchSettings(Settings):
    tolerance_s: float = Field(default=0.15, ge=0, le=2)
    """Seconds by which a prediction may differ from its annotation; rounded to whole frames."""
    ignore_tags: tuple[str, ...] = ("dead", "far", "offscreen", "replay", "serve", "toss")
    """Annotations with these tags are matched and then left unscored, with their predictions."""

    @field_validator("ignore_tags")
    @classmethod
    def _lower(cls, tags: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted(tag.lower() for tag in tags))
