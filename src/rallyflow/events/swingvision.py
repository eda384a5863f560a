"""Read the worksheet `Shots` of SwingVision's export: a row for each hit, and none for a bounce."""

from collections.abc import Sequence
from dataclasses import replace

from rallyflow.errors import InputError
from rallyflow.events.vocabulary import parse_label
from rallyflow.tables import Row, Table

TIME = "video time"
"""SwingVision's column of seconds since the video began. Its `Start Time` is the time of day, in whole seconds."""
OWN_COLUMNS = {"time": TIME, "stroke": "stroke", "player": "player", "outcome": "result"}
"""SwingVision's heading for each column that is read, by our name for it."""


def is_header(columns: Sequence[str]) -> bool:
    return {"player", "stroke", "result"} <= set(columns) and (TIME in columns or {"shot", "spin"} <= set(columns))


def as_events(table: Table) -> Table:
    """The hits of a SwingVision table, under our own headings."""
    untimed = [row for row in table.rows if not row.text(TIME)]
    if untimed and len(untimed) == len(table.rows):
        raise InputError(
            f"{untimed[0].path}: SwingVision left Video Time empty, so its shots cannot be found in the video. Export "
            "the session again with its video on the device, or fill in the seconds since the video's first frame."
        )
    if untimed:
        raise untimed[0].error(f"Video Time is empty ({len(untimed)} such in all). Fill it in, or remove the row.")
    return Table(["label", *OWN_COLUMNS], list(map(_as_hit, table.rows)))


def _as_hit(row: Row) -> Row:
    """A SwingVision row as a hit under our headings. A known stroke is the label, so that a serve gets its tag."""
    if not (row.text("stroke") or row.text("result")):
        raise row.error("has neither Stroke nor Result. Remove it if it is no shot.")
    meaning = parse_label(row.text("stroke"))
    label = row.text("stroke") if meaning and meaning.label == "H" else "hit"
    return replace(row, cells={"label": label} | {ours: row.text(theirs) for ours, theirs in OWN_COLUMNS.items()})
