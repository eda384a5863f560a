"""A script in place of a person who corrects a clip's events in the editor."""

from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from benchmarks.review.browser import press
from rallyflow.files import read_json

STROKE_KEYS = {"forehand": "1", "backhand": "2", "serve": "3", "smash": "4", "volley": "5"}
SAME_EVENT_FRAMES = 4
"""Frames within which an offered event is moved to a label, and not deleted."""

Mark = dict[str, Any]
"""An event as an events file has it."""


def annotate(browser: webdriver.Chrome, file: Path, labels: list[Mark]) -> tuple[int, list[bool]]:
    """Correct the open editor's events to the labels. Gives the keys, and whether `file` then has each label."""
    facts = browser.execute_async_script("fetch('facts').then((answer) => answer.json()).then(arguments[0])")
    press(browser, *(keys := _keys_to_reach(facts["systems"][0]["events"], labels, facts["tags"])))
    return len(keys), [
        all(label[key] == ours.get(key) for key in ("frame", "label", "tag"))
        and label["stroke"] in (None, ours.get("stroke"))
        for ours, label in zip(read_json(file)["events"], labels, strict=True)
    ]


def _keys_to_reach(offered: list[Mark], labels: list[Mark], tags: list[str]) -> list[str]:
    """The keys that turn the offered events, one by one, into the labels with their frames, strokes and tags."""

    def describe(label: Mark, event: Mark) -> list[str]:
        stroke = STROKE_KEYS[label["stroke"]] if label["stroke"] not in (None, event.get("stroke")) else ""
        return [*stroke, *"t" * (tags.index(label["tag"]) + 1 if label["tag"] else 0)]

    keys, wanted = [], list(labels)
    for event in offered:
        near = [label for label in wanted if abs(label["frame"] - event["frame"]) <= SAME_EVENT_FRAMES]
        label = min(near, key=lambda label: abs(label["frame"] - event["frame"]), default=None)
        missed = [each for each in wanted if each["frame"] < (label or event)["frame"]]
        wanted, frame = [each for each in wanted if each is not label and each not in missed], event["frame"]
        for each in reversed(missed):
            fives = round((frame - each["frame"]) / 5)
            rest, frame = frame - each["frame"] - 5 * fives, each["frame"]
            keys += [*"q" * fives, *(Keys.LEFT if rest > 0 else Keys.RIGHT) * abs(rest), each["label"].lower()]
            keys += describe(each, {})
        keys += [Keys.ENTER] * bool(missed)
        if label:
            late = label["frame"] - event["frame"]
            keys += [*"k" * (label["label"] != event["label"]), *("." if late > 0 else ",") * abs(late)]
        keys += [*describe(label, event), Keys.ENTER] if label else ["x"]
    return keys
