"""The search with which both decoders choose the best-ordered events among their candidates."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

BEAM_WIDTH = 256

Item = TypeVar("Item")
State = TypeVar("State", bound=Hashable)
Choice = TypeVar("Choice")


def best_choices(
    items: Sequence[Item],
    start: State,
    moves: Callable[[State, Item], Iterable[tuple[Choice | None, State, float]]],
) -> list[tuple[Item, Choice]]:
    """The items that the path of highest total gain emits, each with its choice.

    `moves` gives the choices open at an item, each with the next state and its gain; the choice None skips the item.
    Paths that reach one state are merged and share their past, so the time is in proportion to the items.
    """
    beam: dict[State, tuple[float, Any]] = {start: (0.0, None)}
    for item in items:
        reached: dict[State, tuple[float, Any]] = {}
        for state, (total, past) in beam.items():
            for choice, following, gain in moves(state, item):
                if following not in reached or total + gain > reached[following][0]:
                    reached[following] = (total + gain, past if choice is None else (past, item, choice))
        beam = dict(heapq.nlargest(BEAM_WIDTH, reached.items(), key=lambda entry: entry[1][0]))
    _, past = next(iter(beam.values()))
    emitted = []
    while past:
        past, item, choice = past
        emitted.append((item, choice))
    return emitted[::-1]
