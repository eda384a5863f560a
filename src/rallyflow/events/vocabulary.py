"""The words that people and tools use for an event's fields, and for bounces, hits and strokes."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from rallyflow.events.event import Label, Outcome

HEADINGS = {
    "frame": ("frame", "frames", "frame number", "frame no", "frame nr", "frame index", "frame idx", "frame id"),
    "time": ("time", "time s", "seconds", "timestamp"),
    "label": ("label", "event", "type", "class", "event type", "action", "category", "code", "name", "stroke", "shot"),
    "stroke": ("stroke", "stroke type", "shot type"),
    "tag": ("tag", "tags"),
    "player": ("player",),
    "outcome": ("outcome",),
    "x": ("x",),
    "y": ("y",),
    "confidence": ("confidence",),
    "evidence": ("evidence",),
    "fps": ("fps", "frame rate", "framerate"),
    "clip": ("clip", "video"),
}
"""The headings or keys that may give each field of an event, best first. Case and punctuation do not count."""
TOOL_TIME_HEADING = re.compile(
    r"(?:time|timestamp|t|position|start|start time|begin|begin time|onset)?"
    r" ?(?:in )?(?P<unit>s|secs?|seconds|ms|msecs?|milliseconds)?"
)
"""The pattern of video tools' time headings, such as 'Position (ms)'. Beside a frame, one counts only with its unit."""

BOUNCE_WORDS = {"b", "bounce"}
HIT_WORDS = {"h", "hit", "shot", "swing", "stroke"}
STROKE_WORDS = {"serve", "forehand", "backhand", "volley", "smash", "overhead", "slice", "lob", "drop", "return"}
STROKE_QUALIFIERS = {"first", "second", "1st", "2nd", "half", "topspin", "flat", "kick", "drive", "approach"}
STROKE_SYNONYMS = {"fh": "forehand", "bh": "backhand", "service": "serve", "dropshot": "drop shot"}
OUTCOME_WORDS: dict[str, Outcome | None] = {
    **dict.fromkeys(("in", "good", "ace", "winner", "volleyed"), "in"),
    **dict.fromkeys(("out", "long", "wide"), "out"),
    "net": "net",
    "let": "let",
    **dict.fromkeys(("", "too close", "unknown")),
}


@dataclass(frozen=True)
class Meaning:
    """What a label in a user's file says of an event: its class, and any stroke, tag or player."""

    label: Label
    stroke: str | None = None
    player: str | None = None
    tag: str | None = None


def words_of(text: str) -> list[str]:
    """The lower-case words of a heading or a label, without punctuation."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())


@cache
def find_headings(columns: tuple[str, ...]) -> dict[str, str]:
    """The column of an events table that gives each field of an event, for the fields that have one."""
    by_words: dict[str, str] = {}
    for column in columns:
        by_words.setdefault(" ".join(words_of(column)), column)
    headings = {}
    for field, names in HEADINGS.items():
        if found := [by_words[name] for name in names if name in by_words]:
            headings[field] = found[0]
    for words, column in by_words.items():
        if words and (parts := TOOL_TIME_HEADING.fullmatch(words)) and (parts["unit"] or "frame" not in headings):
            headings.setdefault("time", column)
    return headings


def ticks_per_second(time_heading: str) -> int | None:
    """A time column's units in a second: 1,000 or 1. None for a bare 'Position', which tools use for both."""
    words = " ".join(words_of(time_heading))
    parts = TOOL_TIME_HEADING.fullmatch(words)
    if parts and (parts["unit"] or "").startswith("m"):
        return 1000
    return None if words == "position" else 1


@cache
def parse_label(text: str) -> Meaning | None:
    """What an event's label, such as 'B', 'Forehand volley' or 'far_court_serve', means; None if it is not known."""
    side, _, name = text.lower().rpartition("_court_")
    words = [word for word in words_of(name_stroke(name)) if word != "ball"]
    if not words:
        return None
    if BOUNCE_WORDS.issuperset(words):
        return Meaning("B")
    if HIT_WORDS.issuperset(words):
        return Meaning("H", player=side or None)
    if STROKE_WORDS.intersection(words) and (STROKE_WORDS | STROKE_QUALIFIERS | HIT_WORDS).issuperset(words):
        is_serve = "serve" in words and "return" not in words
        stroke = "serve" if is_serve else " ".join(words)
        return Meaning("H", stroke, side or None, tag="serve" if is_serve else None)
    return None


def name_stroke(text: str) -> str:
    """A stroke's name in lower case, with abbreviations written out: 'FH volley' is 'forehand volley'."""
    return " ".join(STROKE_SYNONYMS.get(word, word) for word in words_of(text))
