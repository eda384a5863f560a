"""What rallyflow tells a user who has to act."""

import difflib
import warnings
from collections.abc import Iterable

from pydantic import ValidationError


class InputError(ValueError):
    """A file or setting cannot be used. The message names the file, the place, the cause and the cure."""


class RallyflowWarning(UserWarning):
    """A result was made but needs care. The workflow collects these for the report."""


def warn(message: str) -> None:
    """Tell the user, in plain words, why a result needs care."""
    warnings.warn(message, RallyflowWarning, stacklevel=2)


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to a mistyped one, or else all of them."""
    names = list(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.6)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Use one of: {', '.join(names)}."


def explain(error: ValidationError) -> str:
    """The first fault that pydantic found, as a sentence: the field, its value and what is wrong."""
    fault = error.errors()[0]
    field = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "missing":
        return f"{field} is missing. Give one."
    subject = f"{field}: " if isinstance(fault["input"], dict) else f"{field} is '{fault['input']}': "
    sentence = (subject if field else "") + fault["msg"].removeprefix("Value error, ")
    return sentence if sentence.endswith((".", "?")) else f"{sentence}."
