"""Read BORIS's two exports, "tabular events" and "aggregated events", as versions 7 to 9 write them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from rallyflow.errors import InputError, quoted, warn
from rallyflow.events.vocabulary import parse_label
from rallyflow.tables import Row, Table

TIMES = ("start (s)", "time")
KINDS = ("behavior type", "status")
MEDIA = ("media file name", "media file path", "media file")
RATES = ("fps", "fps (frame/s)")
"""The headings of the frame rate's column in BORIS's two exports and their versions."""
OFFSET = "time offset (s)"
"""BORIS's heading for the seconds that it adds to the video's time. Older exports state it above their header."""
CALLS = ("in", "out", "net", "let")
NOBODY = ("", "no focal subject")
COLUMNS = ["label", "time", "stroke", "outcome", "player", "fps", "clip"]


def is_header(columns: Sequence[str]) -> bool:
    return {"subject", "behavior"} <= set(columns) and not set(TIMES).isdisjoint(columns)


def as_events(table: Table, above: Sequence[Sequence[str]], names: Collection[str]) -> Table:
    """The hits and bounces among the point events of a BORIS export, as a table with our own headings.

    `above` has the lower-case cells of the rows over the header, and `names` what the clip may be called.
    """
    rows = [row for row in table.rows if _is_point(row) and parse_label(row.text("behavior"))]
    if table.rows and not rows:
        raise InputError(
            f"{table.rows[0].path}: none of its point events is a bounce or a hit. In BORIS, give the ethogram "
            "point events that are named bounce and hit, or after a stroke such as forehand."
        )
    used = {row.line for row in rows}
    if others := list(dict.fromkeys(row.text("behavior") for row in table.rows if row.line not in used)):
        warn(f"{rows[0].path.name}: the behaviors {quoted(others)} are not used, as they are states or no contacts.")
    offset = next((cells[1] for cells in above if cells[:1] == [OFFSET] and cells[1:]), "")
    clips, players = _clips(rows, names), _players(rows)
    return Table(COLUMNS, [_as_event(row, offset, clips, players) for row in rows])


def _as_event(row: Row, offset: str, clips: dict[str, str], players: Collection[str]) -> Row:
    is_hit = _is_hit(row)
    time = row.seconds(next(heading for heading in TIMES if heading in row.cells) if _cell(row, TIMES) else "")
    if time is None:
        raise row.error("has no time. Export an observation of a video, and not one of pictures.")
    time -= replace(row, cells={OFFSET: row.text(OFFSET) or offset}).seconds(OFFSET) or 0
    modifiers = [
        each.strip() for name, cell in row.cells.items() if name.startswith("modifier") for each in cell.split("|")
    ]
    strokes = (each for each in (row.text("behavior"), *modifiers) if (meaning := parse_label(each)) and meaning.stroke)
    cells = {
        "label": row.text("behavior"),
        "time": f"{time:.6f}",
        "stroke": " ".join(strokes) * is_hit,
        "outcome": next((each for each in modifiers if is_hit and each.lower() in CALLS), ""),
        "player": row.text("subject") * (is_hit and row.text("subject") in players),
        "fps": rate if ";" not in (rate := _cell(row, RATES)) and "|" not in rate else "",
        "clip": clips.get(row.text("observation id"), ""),
    }
    return replace(row, cells=cells)


def _clips(rows: Sequence[Row], names: Collection[str]) -> dict[str, str]:
    """The clip of each observation in a BORIS export of several: its video's name if that is unique, else its id."""
    videos = {row.text("observation id"): PureWindowsPath(_cell(row, MEDIA)).name for row in rows}
    ids_of = defaultdict(list)
    for observation, video in videos.items():
        ids_of[video].append(observation)
    return {
        observation: video if video and ids_of[video] == [observation] and observation not in names else observation
        for observation, video in videos.items()
        if len(videos) > 1
    }


def _players(rows: Sequence[Row]) -> set[str]:
    """The BORIS subjects that name hitters. A single subject of all hits does not, unless it is `near` or `far`."""
    subjects = {row.text("subject") for row in rows if _is_hit(row) and row.text("subject").lower() not in NOBODY}
    return subjects if len(subjects) > 1 else subjects & {"near", "far"}


def _is_point(row: Row) -> bool:
    return _cell(row, KINDS).lower() in ("point", "")


def _is_hit(row: Row) -> bool:
    return (meaning := parse_label(row.text("behavior"))) is not None and meaning.label == "H"


def _cell(row: Row, headings: Sequence[str]) -> str:
    return next(filter(None, map(row.text, headings)), "")
