"""A report of many events, mistakes and bounces."""

import json

import numpy as np
import pytest
from selenium.webdriver.common.keys import Keys

EVENTS = 180
FRAMES = np.cumsum(np.resize([20, 5], EVENTS))
"""A bounce and then a hit, each second for a minute and a half."""


@pytest.fixture(scope="module")
def reported(new_study):
    """`idle` finds nothing. The first bounces lie far out, and two on one spot."""
    study = new_study()
    places = np.random.default_rng(0).uniform((500, 250), (780, 550), (EVENTS, 2)).round()
    places[:8:2] = (5, 200), (640, 60), (600, 400), (600, 400)
    events = [
        {"frame": int(frame), "label": "BH"[index % 2], "x": x, "y": y}
        for index, (frame, (x, y)) in enumerate(zip(FRAMES, places.tolist(), strict=True))
    ]
    study.write("true.json", json.dumps({"fps": 25, "events": events}))
    study.write("idle.json", '{"events": []}')
    study.write("ball.csv", "frame,x,y\n" + "".join(f"{frame},,\n" for frame in range(FRAMES[-1] + 1)))
    size = {"fps": 25, "width": 1280, "height": 720, "court": "210,610 1070,610 860,190 420,190"}
    study.sheet("clips", {"clip": "long", "track": "ball.csv", "annotations": "true.json", **size})
    study.sheet("predictions", *({"system": name, "clip": "long", "path": f"{name}.json"} for name in ("true", "idle")))
    study.config(events={"systems": [], "poses": False})
    study.run()
    return study


@pytest.fixture
def page(browser, reported):
    browser.get((reported.path / "results" / "report.html").as_uri())
    browser.until(lambda: browser.all(".clip[data-ready]"))
    return browser


def selected_frame(page):
    return int(page.one(".events [aria-current=true]").get_attribute("title").removeprefix("frame "))


def test_a_click_on_a_mark_gives_that_event_at_any_zoom(page):
    for zooms in (0, 4):
        page.one(".timeline").send_keys("-" * zooms)
        titles = [mark.get_attribute("title") for mark in page.all(".lane:first-child i")[1:-1]]
        assert len(titles) > 5
        for title in titles[:: len(titles) // 5][:2] + titles[1:4]:
            page.click_mark(f".lane:first-child i[title='{title}']")
            assert title.endswith(f"frame {selected_frame(page)}")


def test_the_keyboard_reaches_every_event(page):
    page.one(".timeline").send_keys(Keys.DOWN * EVENTS)
    assert selected_frame(page) == FRAMES[-1]
    page.press(Keys.UP, Keys.UP)
    assert selected_frame(page) == FRAMES[-3] and page.one(".lane .selected").is_displayed()


def test_every_mistake_can_be_reached(page):
    page.one(".comparison summary").send_keys(Keys.ENTER)
    last_page = page.all(".mistakes")[1].find_element("css selector", "[title='Last page']")
    last_page.send_keys(Keys.ENTER)
    shown = [button.text for button in page.all(".mistakes .shown")]
    assert shown[-1] == f"missed hit, frame {FRAMES[-1]}" and len(shown) == 12


def test_every_bounce_is_on_the_map_and_can_be_reached(page, reported):
    frames = [row["frame"] for row in reported.table("clips/long/bounces.csv") if row["system"] == "annotations"]
    page.execute_script("document.querySelector('.hits').open = true")
    outline, dots = page.one(".split .court svg"), page.all(".split .court g :is(circle, polygon)")
    assert len(dots) == len(frames) > 60 and {dot.tag_name for dot in dots[:4]} == {"polygon", "circle"}
    for dot, frame in zip(dots[:4], frames, strict=False):
        assert outline.rect["x"] < dot.rect["x"] and outline.rect["y"] < dot.rect["y"]
        page.click_at(dot)
        assert f"frame {frame}:" in page.one(".split .court .pager").text
    page.one(".split [title='Next dot']").send_keys(Keys.ENTER)
    assert f"frame {frames[4]}:" in page.one(".split .court .pager").text
