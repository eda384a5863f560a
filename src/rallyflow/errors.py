"""The errors and warnings that tell a user what to mend, and the parts of their messages."""

import difflib
import warnings
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

NEAR_MISS_SIMILARITY = 0.8
"""The least difflib similarity at which a name counts as mistyped: 'tags' for 'tag' has 0.86, and 'stage' 0.75."""
MAX_NAMES_LISTED = 8
"""The most names that one message lists, so that it stays a sentence."""


class InputError(ValueError):
    """The error for a file or setting that cannot be used. Its message names the file, place, cause and cure."""


class RallyflowWarning(UserWarning):
    """A warning that a result was made but needs care. The workflow collects these for the report."""


def warn(message: str) -> None:
    """Issue a warning, in plain words, that a result needs care. The workflow shows it in the report."""
    warnings.warn(message, RallyflowWarning, stacklevel=2)


def suggest(name: str, valid: Iterable[str]) -> str:
    """An error message's hint for a mistyped name: the nearest valid name, or else a list of them all."""
    names = list(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.6)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Use one of: {', '.join(names)}."


def check_unused(
    path: Path, given: Iterable[str], known: Collection[str], free: Collection[str] = (), kind: str = "column"
) -> None:
    """Refuse a file's column or key that is a misspelt `known` one, and warn of other unknown ones that are not `free`.

    A name is a near miss only where the known one is absent: `frame2` beside `frame` is just another column.
    """
    names = list(dict.fromkeys(given))
    unused = [name for name in names if name not in known and name not in free]
    absent = [name for name in known if name not in names]
    for name in unused:
        if meant := near_miss(name, absent):
            raise InputError(
                f"{path}: the {kind} '{name}' is not known. Did you mean '{meant}'? "
                "Rename it to that, or to something unlike it."
            )
    if unused:
        subject = f"the {kind} {quoted(unused)} is" if len(unused) == 1 else f"the {kind}s {quoted(unused)} are"
        warn(f"{path.name}: {subject} not used.")


def near_miss(name: str, valid: Iterable[str]) -> str | None:
    """The valid name of which `name` is a misspelling, by case, punctuation, a letter or two swapped ones; or None."""
    by_letters = {_letters(candidate): candidate for candidate in valid}
    typed = _letters(name)
    swaps = (typed[:i] + typed[i + 1] + typed[i] + typed[i + 2 :] for i in range(len(typed) - 1))
    nearest = difflib.get_close_matches(typed, by_letters, n=1, cutoff=NEAR_MISS_SIMILARITY)
    return next((by_letters[letters] for letters in (*nearest, *swaps) if letters in by_letters), None)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:100].lower()))


def quoted(names: Collection[str]) -> str:
    """A list of names for an error message, quoted and cut short: 'a', 'b' and 3 more."""
    listed = ", ".join(f"'{name:.60}'" for name in list(names)[:MAX_NAMES_LISTED])
    return listed if len(names) <= MAX_NAMES_LISTED else f"{listed} and {len(names) - MAX_NAMES_LISTED} more"


def explain(error: "ValidationError") -> str:
    """The first fault that pydantic found, as a sentence: the field, its value and what is wrong."""
    fault = error.errors()[0]
    field = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "missing":
        return f"{field} is missing. Give one."
    subject = f"{field}: " if isinstance(fault["input"], dict) else f"{field} is '{fault['input']}': "
    sentence = (subject if field else "") + fault["msg"].removeprefix("Value error, ")
    return sentence if sentence.endswith((".", "?")) else f"{sentence}."
