"""Read what a user says of points: the list `points` of an events file."""

import re
from dataclasses import fields
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError, check_unused
from rallyflow.events.entries import FREE_COLUMNS, JsonRow, json_row
from rallyflow.events.event import End, PointNote
from rallyflow.video.limits import MAX_HOURS

KEYS = tuple(field.name for field in fields(PointNote))
EXAMPLE = '{"time": 12.4, "winner_end": "far"}'
ENDS: dict[str, End] = {"near": "near", "far": "far"}
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
WORDS = {"LOVE": "0", "A": "AD", "ADV": "AD"}
PAIR = re.compile(r"(\d{1,2}|LOVE|AD?V?) ?[-:,\N{EN DASH} ] ?(\d{1,2}|LOVE|AD?V?|ALL)")


def read_point_notes(path: Path, stated: Any) -> tuple[PointNote, ...]:
    """The user's notes on a match's points, in the file's order, since the later of two on one point counts."""
    if stated is None:
        return ()
    if not isinstance(stated, list) or not all(isinstance(item, dict) for item in stated):
        raise InputError(f"{path}: points is not a list of objects. Write it like [{EXAMPLE}].")
    items = ({key: _flat(value) for key, value in item.items()} for item in stated)
    rows = [json_row(path, f"entry {number} of points", item) for number, item in enumerate(items, 1)]
    for keys in dict.fromkeys(tuple(row.cells) for row in rows):
        check_unused(path, keys, KEYS, FREE_COLUMNS, "key")
    return tuple(map(_note, rows))


def _flat(value: Any) -> Any:
    return "-".join(str(each).removesuffix(".0") for each in value) if isinstance(value, list | tuple) else value


def _note(row: JsonRow) -> PointNote:
    time, number, games = row.seconds("time"), row.whole_number("set"), _pair(row, "games", "3-2")
    if time is None or not 0 <= time <= MAX_HOURS * 3600:
        raise row.error(f"needs a time, in seconds since the video's first frame. Write it like {EXAMPLE}.")
    if number is not None and not 0 < number < 100:
        raise row.error(f"set is {number}. Count the sets from 1.")
    if games and "AD" in games:
        raise row.error(f"games is '{row.text('games')}'. Write two numbers, like 3-2.")
    return PointNote(
        time,
        _choice(row, "winner_end", ENDS, "near or far"),
        _choice(row, "is_point", TRUTHS, "true or false"),
        _choice(row, "changed_ends", TRUTHS, "true or false"),
        "-".join(_pair(row, "score", "30-15, AD-40 or, in a tie-break, 5-3")) or None,
        (int(games[0]), int(games[1])) if games else None,
        number,
    )


def _choice(row: JsonRow, key: str, choices: dict[str, Any], cure: str) -> Any:
    if (text := row.text(key).lower()) and text not in choices:
        raise row.error(f"{key} is '{row.text(key):.60}'. Write {cure}.")
    return choices.get(text)


def _pair(row: JsonRow, key: str, example: str) -> tuple[str, ...]:
    if not (text := row.text(key).upper().replace("DEUCE", "40-40")):
        return ()
    if not (found := PAIR.fullmatch(text)):
        raise row.error(f"{key} is '{row.text(key):.60}'. Write the server's first, like {example}.")
    return tuple(WORDS.get(part, part) for part in (found[1], found[1] if found[2] == "ALL" else found[2]))
