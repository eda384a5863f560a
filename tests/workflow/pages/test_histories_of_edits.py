"""Seeded runs of edits, updates, undos and reloads in the editor, against a model of what the file must then hold."""

import json
import os
import random
import shutil
from dataclasses import dataclass, field, replace

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

OFFERED = ((8, "H"), (22, "B"), (36, "H"), (50, "B"), (64, "H"), (78, "B"), (92, "H"))
FRAMES, STEPS = 100, 70
SEEDS = int(os.environ.get("RALLYFLOW_TEST_SEEDS", 1))
"""Runs for each screen."""
APART = 3
"""Frames within which the editor takes two events of a kind for one. No step here brings two so near."""
STROKES = {"1": "forehand", "5": "volley"}
KEYS = (Keys.DOWN, Keys.DOWN, Keys.UP, Keys.ENTER, Keys.ENTER, *"x.,khb15zzzzyy", "reset", "reload")


@dataclass(frozen=True, order=True)
class Mark:
    frame: int
    label: str
    stroke: str | None = None
    is_checked: bool = False


@dataclass
class Model:
    """The list of events, the one at hand, and the earlier and later lists with the event that each step dealt with."""

    offered: list[Mark]
    marks: list[Mark]
    selected: Mark | None
    frame: int
    done: list = field(default_factory=list)
    undone: list = field(default_factory=list)

    def go_to(self, mark):
        if mark:
            self.selected, self.frame = mark, mark.frame

    def put(self, old, new):
        new = new and replace(new, is_checked=True)
        marks = sorted({*self.marks, new} - {None, old if old != new else None})
        if marks != self.marks:
            self.done, self.undone = [*self.done, (self.marks, old, new)], []
        self.marks, self.selected = marks, None
        self.go_to(new)

    def take_back(self, steps, later):
        if steps:
            marks, restored, removed = steps.pop()
            later.append((self.marks, removed, restored))
            self.marks, self.selected = marks, None
            self.frame = removed.frame if removed else 0
            self.go_to(restored or (None if removed else next(iter(marks), None)))

    def press(self, key):
        """Returns the keys to press for it, which are none for a step that would bring two events too near."""
        at, marks = self.selected, self.marks
        after, before = [m for m in marks if m.frame > self.frame], [m for m in marks if m.frame < self.frame]
        if key in "hb" or (at and key in ".,"):
            old, frame = (None, self.frame + 7) if key in "hb" else (at, at.frame + (1 if key == "." else -1))
            if not 0 <= frame < FRAMES or any(abs(m.frame - frame) <= APART for m in marks if m != old):
                return []
            self.put(old, replace(old, frame=frame) if old else Mark(frame, key.upper()))
            return [*[Keys.RIGHT] * 7 * (old is None), key]
        if key in (Keys.DOWN, Keys.UP):
            self.go_to(next(iter(after if key == Keys.DOWN else before[::-1]), None))
        elif key in "zy":
            self.take_back(*((self.done, self.undone) if key == "z" else (self.undone, self.done)))
        elif key == "reset" and marks != self.offered:
            self.done, self.undone, self.marks = [*self.done, (marks, None, None)], [], self.offered
            self.go_to(self.marks[0])
        elif key == "reload":
            self.selected, self.frame = None, 0
            self.go_to(next((m for m in marks if not m.is_checked), next(iter(marks), None)))
        elif at and key in (Keys.ENTER, "x"):
            self.put(at, None if key == "x" else at)
            self.go_to(next(iter([m for m in after + before if not m.is_checked] + after * at.is_checked), None))
        elif at and key == "k":
            self.put(at, Mark(at.frame, "B" if at.label == "H" else "H"))
        elif at and at.label == "H" and key in STROKES:
            self.put(at, replace(at, stroke=None if at.stroke == STROKES[key] else STROKES[key]))
        return [] if key == "reset" and marks == self.offered else [key]


@pytest.fixture(scope="module")
def server(serve, new_study, sample):
    study = new_study()
    study.write("found.csv", "frame,label\n" + "".join("{},{}\n".format(*event) for event in OFFERED))
    study.sheet("clips", {"clip": "a", "video": sample.video, "track": sample.track, "court": "none"})
    study.sheet("predictions", {"system": "mine", "clip": "a", "path": "found.csv"})
    study.config(events={"systems": [], "poses": False})
    study.run()
    return serve(study)


@pytest.fixture(scope="module")
def offered(server):
    """The detector's own events, with the strokes that they get before any correction."""
    facts = json.loads(server.get("clips/a/facts"))
    return [Mark(event["frame"], event["label"], event.get("stroke")) for event in facts["systems"][0]["events"]]


def take_step(browser, key):
    if key == "reload":
        browser.refresh()
        browser.until(lambda: browser.all("#editor[data-ready]"))
    elif key == "reset":
        webdriver.ActionChains(browser, duration=0).key_down(Keys.SHIFT).send_keys("r").key_up(Keys.SHIFT).perform()
    else:
        browser.press(key)


def check(browser, server, model):
    browser.until_text("#saving", "All saved")
    file = server.saved("a") if any(server.study.glob("annotations/a.json")) else {"events": [], "spans": []}
    saved = [Mark(event["frame"], event["label"], event.get("stroke"), True) for event in file["events"]]
    assert saved == [mark for mark in model.marks if mark.is_checked]
    for mark in {*model.offered, *saved}:
        is_reviewed = any(start <= mark.frame / 25 <= end for start, end in file["spans"])
        assert is_reviewed == (mark.is_checked or mark not in model.marks), mark
    assert browser.stated_frame() == model.frame


@pytest.mark.parametrize("run", range(SEEDS))
def test_any_run_of_steps_leaves_the_file_as_the_model_says(browser, server, offered, run):
    shutil.rmtree(server.study / "annotations", ignore_errors=True)
    browser.get(server.printed_address)
    browser.execute_script("sessionStorage.clear()")
    browser.get(f"{server.address}clips/a/")
    browser.until(lambda: browser.all("#editor[data-ready]"))
    browser.errors()
    chance, model = random.Random(f"{browser.name} {run}"), Model(offered, offered, offered[0], offered[0].frame)
    # What is set before the update must not come back as the detector's, after the reset.
    before, after = (chance.choices(KEYS, k=STEPS // 2) for _ in range(2))
    for key in [*before, "reset", "reload", "5", "u", "z", Keys.ENTER, *after]:
        for each in model.press(key):
            take_step(browser, each)
        check(browser, server, model)
        if key == "u":
            browser.until_text("#running", "Results are up to date")
            assert "volley" in (server.study / "results/clips/a/shots.csv").read_text()
            assert '"stroke": "volley"' in (server.study / "results/report.html").read_text()
    assert browser.errors() == []
