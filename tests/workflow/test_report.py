"""The page, opened from disk in Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

CLIP = "<img src=x onerror=alert(1)> #1 é?"
SYSTEM = "=1+1 <B>"
START = 0.4
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + ("--no-sandbox",) * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture(scope="module")
def scored_events(sample):
    """The hits, and then the bounces."""
    events = [event for event in sample.events.events if not event.tag and event.time >= START]
    return sorted(events, key=lambda event: event.label == "B")


@pytest.fixture(scope="module")
def reported(browser, new_study, sample, scored_events):
    """The system misses the first scored event, and adds a false hit at frame 99."""
    study = new_study()
    rows = "".join(f"{event.frame},{event.label}\n" for event in scored_events[1:])
    study.write("predictions.csv", f"frame,label\n{rows}99,H\n")
    files = {"video": sample.video, "track": sample.track, "annotations": sample.annotations}
    study.sheet("clips", {"clip": CLIP, "court": sample.court, "start": START, "camera": "${x}^$"} | files)
    study.sheet("predictions", {"system": SYSTEM, "clip": CLIP, "path": "predictions.csv"})
    study.sheet("motions", {"motion": "007", "method": "NA", "action": "<i>Swing"} | sample.motion)
    study.config(events={"systems": [], "poses": False}, physics=sample.brief_search)
    study.run()
    return study


@pytest.fixture
def page(browser, reported):
    resize(browser, 1280)
    browser.get((reported.path / "results" / "report.html").as_uri())
    return browser


def resize(browser, width):
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def shown_frame(page):
    ready = "const v = document.querySelector('.clip video'); return v.readyState >= 2 && !v.seeking && [v.currentTime]"
    [time] = WebDriverWait(page, 30).until(lambda page: page.execute_script(ready))
    return int((time + START) * 25)


def test_each_mistake_is_one_click_from_its_frame(page, scored_events):
    missed, false = page.find_elements(By.CSS_SELECTOR, ".mistakes button")
    assert (missed.text.split()[0], false.text) == ("missed", "false hit, frame 99")
    for button, frame in ((false, 99), (missed, scored_events[0].frame)):
        button.click()
        assert shown_frame(page) == frame


def test_the_timeline_seeks_the_video(page, scored_events):
    page.find_elements(By.CSS_SELECTOR, ".lane:nth-child(2) i")[0].click()
    assert shown_frame(page) == min(event.frame for event in scored_events[1:])
    timeline = page.find_element(By.CSS_SELECTOR, ".timeline")
    webdriver.ActionChains(page).move_to_element_with_offset(
        timeline, 0, 10 - timeline.size["height"] // 2
    ).click().perform()
    assert shown_frame(page) == pytest.approx(25 * (START + 4) / 2, abs=1)


def test_the_video_steps_by_single_frames(page):
    page.find_elements(By.CSS_SELECTOR, ".mistakes button")[-1].click()
    for name, frame in (("back", 98), ("back", 97), ("forward", 98)):
        page.find_element(By.NAME, name).click()
        assert shown_frame(page) == frame


def test_the_court_shows_the_bounces(page, scored_events):
    bounces = sum(event.label == "B" for event in scored_events[1:])
    assert len(page.find_elements(By.CSS_SELECTOR, ".court g ellipse")) == bounces > 0


def test_each_shot_and_each_landing_leads_to_its_moment(page, reported):
    shots = reported.table(f"clips/{CLIP}/shots.csv")
    buttons = page.find_elements(By.CSS_SELECTOR, ".shots button")
    assert len(buttons) == len(shots) > 1
    buttons[-1].click()
    assert shown_frame(page) == int(shots[-1]["frame"])
    [player] = (each for each in page.find_elements(By.CSS_SELECTOR, ".player") if "Player near" in each.text)
    assert "First serves in: 1 of 1" in player.text and f"{float(shots[0]['speed_kmh']):.0f}" in player.text
    player.find_element(By.CSS_SELECTOR, "circle").click()
    assert shown_frame(page) == int(shots[0]["frame"])


def test_names_stay_text(page, reported):
    page.execute_script("document.querySelectorAll('details').forEach((card) => { card.open = true })")
    assert page.find_element(By.CSS_SELECTOR, ".clip summary b").text == CLIP
    cells = {cell.text for cell in page.find_elements(By.CSS_SELECTOR, "td, th")}
    assert {SYSTEM, CLIP, "${x}^$", "NA", "<i>Swing"} <= cells
    assert page.find_element(By.CSS_SELECTOR, ".motion summary b").text == "007"
    assert reported.table("evaluation/scores.csv")[0]["system"] == f"'{SYSTEM}"


def test_everything_loads_from_beside_the_page(page, reported):
    page.execute_script("document.querySelector('.motion img').scrollIntoView()")
    loaded = "return [...document.querySelectorAll('img, video')].every((e) => e.naturalWidth || e.videoWidth)"
    WebDriverWait(page, 30).until(lambda page: page.execute_script(loaded))
    addresses = page.execute_script(
        "return [...document.querySelectorAll('[src], [href]')].map((e) => e.src || e.href)"
    )
    assert all(address.startswith(("data:", (reported.path / "results").as_uri())) for address in addresses)
    assert [entry for entry in page.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_is_wider_than_the_screen(page, width):
    resize(page, width)
    page.execute_script("document.querySelectorAll('details').forEach((card) => { card.open = true })")
    assert page.execute_script("return document.documentElement.scrollWidth") <= width
