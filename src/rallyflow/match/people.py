"""Which players are at which end of the court during a clip, and their names."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from rallyflow.events.corrections import SAME_EVENT_S
from rallyflow.events.event import PointNote
from rallyflow.match.corrections import AROUND_S
from rallyflow.match.points import Match
from rallyflow.match.rallies import Rally
from rallyflow.match.teams import Teams

LETTERS: dict[int, Teams] = {1: (("A",), ("B",)), 2: (("A", "C"), ("B", "D"))}
"""The default names of the players in singles and in doubles, where clips.tsv gives none. The poses use the same."""


def swaps_by_looks(rallies: Sequence[Rally], notes: Sequence[PointNote]) -> list[bool]:
    """For each rally of a clip with no score, whether the players are at the opposite ends from where they began.

    A change of ends is told by the user's `notes`, or else by the players' clothes.
    """
    changes = {_rally_at(rallies, note.time): note.changed_ends for note in notes if note.changed_ends is not None}
    swaps: list[bool] = []
    last = None
    for index, rally in enumerate(rallies):
        votes = [stroke.is_swapped for stroke in rally.strokes if stroke.is_swapped is not None]
        looks = 2 * sum(votes) > len(votes) if votes and 2 * sum(votes) != len(votes) else last
        has_changed = changes.get(index, last is not None and looks != last)
        swaps.append(bool(swaps) and swaps[-1] ^ has_changed)
        last = looks
    return swaps


def _rally_at(rallies: Sequence[Rally], time: float) -> int:
    """The index of the first rally of the point that is played at a time in seconds, or else of the next rally."""
    index = bisect_right(rallies, time + SAME_EVENT_S, key=lambda rally: rally.strokes[0].time)
    index -= index > 0 and time <= rallies[index - 1].strokes[-1].decided + AROUND_S
    while 0 < index < len(rallies) and rallies[index].point and rallies[index - 1].point == rallies[index].point:
        index -= 1
    return index


def with_people(match: Match, rallies: Sequence[Rally], swaps: Sequence[bool], named: Teams | None) -> Match:
    """A decoded match with its players' names and changes of ends. Of two partners, the first named serves first."""
    times = [rally.strokes[0].time - 2 for rally in rallies]
    changes = [
        (round(time, 3), now) for time, now, before in zip(times, swaps, [False, *swaps], strict=False) if now != before
    ]
    strokes = [stroke for rally in rallies for stroke in rally.strokes]
    has_partners = any(stroke.partner is not None for stroke in strokes)
    is_told_apart = match.scoring != "none" or changes or any(stroke.is_swapped is not None for stroke in strokes)
    if named is None:
        size = 2 if has_partners or match.lines == "doubles" else 1
        return replace(match, teams=LETTERS[size] if is_told_apart else None, swaps=tuple(changes))
    firsts: dict[bool, int] = {}
    for rally, is_swapped in zip(rallies, swaps, strict=True):
        if rally.serve and (serve := rally.strokes[0]).partner is not None:
            firsts.setdefault((serve.side > 0) ^ is_swapped, serve.partner)
    near, far = (team[::-1] if firsts.get(bool(index)) else team for index, team in enumerate(named))
    return replace(match, teams=(near, far), is_named=True, swaps=tuple(changes))
