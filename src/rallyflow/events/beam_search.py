"""The beam search with which both event decoders choose the bounces and hits that best fit a rally's order."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

BEAM_WIDTH = 256
"""The states that the beam search keeps after each item. A state is a last event, and a few seconds hold far fewer."""

Item = TypeVar("Item")
State = TypeVar("State", bound=Hashable)
Choice = TypeVar("Choice")

History = tuple[Any, Any, Any] | None
"""A beam search path's choices as a linked list: (earlier history, item, choice). Paths share their past."""


def beam_search(
    items: Sequence[Item],
    start: State,
    transitions: Callable[[State, Item], Iterable[tuple[Choice | None, State, float]]],
) -> list[tuple[Item, Choice]]:
    """Beam search over items in order: those that the path of highest total score emits, each with its choice.

    `transitions` gives the choices open at an item, each with the next state and its score. The choice None skips the
    item. Of the paths that reach one state only the best is kept, so the time is in proportion to the items.
    """
    beam: dict[State, tuple[float, History]] = {start: (0.0, None)}
    for item in items:
        reached: dict[State, tuple[float, History]] = {}
        for state, (total, history) in beam.items():
            for choice, next_state, score in transitions(state, item):
                if next_state not in reached or total + score > reached[next_state][0]:
                    reached[next_state] = (total + score, history if choice is None else (history, item, choice))
        beam = dict(heapq.nlargest(BEAM_WIDTH, reached.items(), key=lambda entry: entry[1][0]))
    _, best_history = next(iter(beam.values()))
    return _choices(best_history)


def _choices(history: History) -> list[tuple[Any, Any]]:
    """The items on a beam search's path with their choices, earliest first."""
    choices = []
    while history:
        history, item, choice = history
        choices.append((item, choice))
    return choices[::-1]
