"""The base of every settings model."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from rallyflow.errors import suggest


class Settings(BaseModel):
    """Frozen, documented values that refuse a name they do not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            for key in values:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return values
