"""The page, opened from disk in Chromium."""

import shutil
import subprocess
import sys

import pytest
from selenium.webdriver.common.keys import Keys

CLIP = "<img src=x onerror=alert(1)> #1 é?"
SYSTEM = "=1+1 <B>"
START = 0.4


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
    study.sheet("motions", {"motion": "007", "method": "NA", "action": "<i>Swing", "start": START} | sample.motion)
    study.config(events={"systems": [], "poses": False}, physics=sample.brief_search)
    study.run()
    return study


@pytest.fixture
def page(browser, reported):
    browser.resize(1280)
    browser.errors()
    browser.get((reported.path / "results" / "report.html").as_uri())
    browser.stated_frame(".clip")
    return browser


def open_all(page):
    page.execute_script("document.querySelectorAll('details').forEach((card) => { card.open = true })")
    page.until(lambda: not page.all(".card:not([data-ready])"))


def test_each_mistake_is_one_click_from_its_frame(page, scored_events):
    missed, false = page.all(".mistakes [data-time]")
    assert (missed.text.split()[0], false.text) == ("missed", "false hit, frame 99")
    for button, frame in ((false, 99), (missed, scored_events[0].frame)):
        button.click()
        assert page.stated_frame(".clip") == frame


def test_the_timeline_seeks_the_video(page, scored_events):
    page.click_at(page.one(".lane:nth-child(2) i"))
    assert page.stated_frame(".clip") == min(event.frame for event in scored_events[1:])
    ruler = page.one(".timeline .window")
    page.click_at(ruler, y=5 - ruler.size["height"] // 2)
    assert page.stated_frame(".clip") == pytest.approx(25 * (START + 4) / 2, abs=1)


def test_the_map_has_the_annotated_bounces_and_leads_to_each(page, sample):
    bounces = [event.frame for event in sample.events.events if event.label == "B" and event.time >= START]
    dots = page.all(".split .court g circle")
    assert len(dots) == len(bounces) > 0
    for dot, frame in zip(dots, bounces, strict=True):
        page.click_at(dot)
        assert page.stated_frame(".clip") == frame


def test_each_shot_and_each_landing_leads_to_its_moment(page, reported):
    shots = reported.table(f"clips/{CLIP}/shots.csv")
    buttons = page.all(".shots button")
    assert len(buttons) == len(shots) > 1
    buttons[-1].click()
    assert page.stated_frame(".clip") == int(shots[-1]["frame"])
    [player] = (each for each in page.all(".player") if "Player near" in each.text)
    assert "First serves in: 1 of 1" in player.text and f"{float(shots[0]['speed_kmh']):.0f}" in player.text
    page.click_at(player.find_element("css selector", "circle"))
    assert page.stated_frame(".clip") == int(shots[0]["frame"])


def test_a_motions_video_steps_by_frames_on_the_sources_clock(page):
    assert page.stated_frame(".motion") == 0
    page.one(".motion [name=forward]").send_keys(Keys.ENTER, Keys.ENTER)
    assert page.stated_frame(".motion") == 2
    assert page.one(".motion output").text.startswith("0:00.48")


def test_it_seeks_on_a_server_that_gives_no_part_of_a_file(browser, reported):
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "-d", reported.path / "results"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            browser.get(f"http://127.0.0.1:{server.stdout.readline().split()[5]}/report.html")
            browser.stated_frame(".clip")
            browser.all(".mistakes [data-time]")[-1].click()
            assert browser.stated_frame(".clip") == 99
            assert browser.one(".clip video").get_property("currentTime") == pytest.approx(99.5 / 25 - START)
        finally:
            server.terminate()


def test_without_its_videos_it_says_so(browser, reported, tmp_path):
    shutil.copy(reported.path / "results/report.html", tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    for card in (".clip", ".motion"):
        browser.until_text(f"{card} .message", "is missing")
    browser.one(".clip [name=next]").click()
    assert len(browser.all(".lane .selected")) == 1


def test_names_stay_text(page, reported):
    open_all(page)
    assert page.one(".clip summary b").text == CLIP
    cells = {cell.text for cell in page.all("td, th")}
    assert {SYSTEM, CLIP, "${x}^$", "NA", "<i>Swing"} <= cells
    assert page.one(".motion summary b").text == "007"
    assert reported.table("evaluation/scores.csv")[0]["system"] == f"'{SYSTEM}"


def test_everything_loads_from_beside_the_page(page, reported):
    open_all(page)
    page.execute_script("document.querySelector('.motion img').scrollIntoView()")
    loaded = "return [...document.querySelectorAll('img, video')].every((e) => e.naturalWidth || e.videoWidth)"
    page.until(lambda: page.execute_script(loaded))
    addresses = page.execute_script(
        "return [...document.querySelectorAll('[src], [href]')].map((e) => e.src || e.href)"
    )
    assert all(address.startswith(("data:", (reported.path / "results").as_uri())) for address in addresses)
    assert page.errors() == []


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_is_wider_than_the_screen_and_no_column_is_cut(page, width):
    page.resize(width)
    open_all(page)
    is_whole = "return [...document.querySelectorAll('html, .scroll')].every((e) => e.scrollWidth <= e.clientWidth + 1)"
    page.until(lambda: page.execute_script(is_whole))
    assert bool(page.all("table.stacked")) or width > 360
