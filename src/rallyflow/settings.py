"""The base of every settings model."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from rallyflow.errors import InputError, explain, suggest


class Settings(BaseModel):
    """The base of settings models: frozen, documented values that refuse an unknown name."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Build the settings, and raise an `InputError` for a bad value. None leaves a value at its default."""
        try:
            return cls.model_validate({key: value for key, value in values.items() if value is not None})
        except ValidationError as error:
            raise InputError(explain(error)) from error

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            for key in values:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return values
