"""Normalise the names of a motion file's markers or joints: their case, their punctuation and the subject's prefix."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

Points = dict[str, tuple[int, ...]]
"""For each joint or bony landmark, the indices of a motion file's points that are averaged to give it."""

MAX_PREFIXES = 50
"""The most subjects, each with a prefix to their points' names, that are looked for in one file."""


def plain_spelling(name: str) -> str:
    """A point's name in lower case, with no punctuation and a short side: LeftUpLeg is lupleg, KNEE_RIGHT is kneer."""
    return re.sub(r"[^a-z0-9]", "", name.lower()).replace("left", "l").replace("right", "r")


def sided(side: str, aliases: Iterable[str]) -> list[str]:
    """The normalised spellings of joint or marker names on one side of the body: lknee and kneel for the left knee."""
    return [spelling for alias in aliases for spelling in (side[0] + alias, alias + side[0])]


def subjects(
    names: Sequence[str], anchors: Sequence[str], match: Callable[[Mapping[str, int]], Points]
) -> list[Points]:
    """For each person in a motion file, the joints that `match` finds from point indices by spelling; most first.

    A prefix is whatever stands before one of the `anchors`, such as Anna: before LASI. Not all names need it.
    """
    spellings = [plain_spelling(name) for name in names]
    prefixes = Counter(name.removesuffix(anchor) for name in spellings for anchor in anchors if name.endswith(anchor))
    indices = {name: index for index, name in reversed(list(enumerate(spellings)))}  # The first of a name counts.
    found = []
    for prefix in dict.fromkeys(["", *(prefix for prefix, _ in prefixes.most_common(MAX_PREFIXES))]):
        own = {name.removeprefix(prefix): index for name, index in indices.items() if name.startswith(prefix)}
        found.append(match(indices | own))
    return sorted(found, key=len, reverse=True)
