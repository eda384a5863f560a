"""The table of methods and the 3D view, in a report of the checks alone."""

import numpy as np
import pytest
from selenium import webdriver

from rallyflow.motion.reading import read_motion
from rallyflow.synthetic.faults import corrupt
from rallyflow.synthetic.motion import step_and_swing

RED_PIXELS = """
const canvas = document.querySelectorAll(".view canvas")[1];
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return data.filter((red, at) => at % 4 === 0 && red > 200 && data[at + 1] < 40 && data[at + 3] > 250).length;
"""


@pytest.fixture(scope="module")
def report(new_study):
    study, walk = new_study(), read_motion(step_and_swing(), fps=50)
    walk.save(study.path / "sound.npz")
    corrupt(walk, "arm through trunk").save(study.path / "faulty.npz")
    np.save(study.path / "still.npy", np.repeat(step_and_swing()[:1], 200, axis=0))
    study.sheet(
        "motions",
        {"motion": "a", "path": "sound.npz", "method": "truth"},
        {"motion": "b", "path": "faulty.npz", "method": "<b>ours", "reference": "a"},
        {"motion": "c", "path": "still.npy", "fps": 50, "method": "still", "reference": "a"},
    )
    study.config(physics={"preset": "checks"})
    study.rallyflow("all", "share")
    return study.path / "results/share/report.html"


def test_the_table_comes_first_and_a_finding_marks_its_limb_in_a_view_that_turns(browser, report):
    browser.get(report.as_uri())
    first = browser.one("section")
    assert "<b>ours" in first.text and "still is not ranked: it hardly moves" in first.text

    card = browser.until(lambda: browser.all(".motion[data-ready]")[1:])[0]
    canvas, position = (card.find_element("css selector", each) for each in ("canvas", "[name=position]"))
    position.send_keys(webdriver.Keys.HOME)
    assert browser.execute_script(RED_PIXELS) == 0
    finding = card.find_element("css selector", ".findings button")
    browser.click_at(finding)
    assert int(position.get_property("value")) == round(50 * float(finding.get_attribute("data-time"))) > 0
    assert "right forearm passes through the trunk" in card.find_element("css selector", ".remark").text
    assert browser.execute_script(RED_PIXELS) > 50

    before = browser.execute_script("return arguments[0].toDataURL()", canvas)
    browser.click_at(canvas)
    webdriver.ActionChains(browser, duration=0).drag_and_drop_by_offset(canvas, 60, 0).perform()
    assert browser.execute_script("return arguments[0].toDataURL()", canvas) != before
    assert not browser.errors()
