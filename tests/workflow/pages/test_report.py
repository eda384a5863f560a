"""The page, opened from disk in a browser."""

import shutil
import subprocess
import sys
from base64 import b64decode
from pathlib import Path
from urllib.parse import unquote

import cv2
import numpy as np
import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from rallyflow.court.corners import parse_corners

BALL_COLOUR, BOUNCE_COLOUR, COURT_COLOUR = (0xFF, 0xEB, 0x3B), (0x1F, 0x86, 0xC9), (0xFF, 0x5A, 0xD2)
CLIP = "<img src=x onerror=alert(1)> #1 é?"
SYSTEM = "=1+1 <B>"
VIDEO = "50% #1 é?.mp4"
START = 0.4


@pytest.fixture(scope="module")
def scored_events(sample):
    """The hits, and then the bounces."""
    events = [event for event in sample.events.events if not event.tag and event.time >= START]
    return sorted(events, key=lambda event: event.label == "B")


@pytest.fixture(scope="module")
def reported(new_study, sample, scored_events):
    """The system misses the first scored event, and adds a false hit at frame 99."""
    study = new_study()
    rows = "".join(f"{event.frame},{event.label}\n" for event in scored_events[1:])
    study.write("predictions.csv", f"frame,label\n{rows}99,H\n")
    shutil.copy(sample.video, study.path / VIDEO)
    files = {"video": study.path / VIDEO, "track": sample.track, "annotations": sample.annotations}
    study.sheet("clips", {"clip": CLIP, "court": sample.court, "start": START, "camera": "${x}^$"} | files)
    study.sheet("predictions", {"system": SYSTEM, "clip": CLIP, "path": "predictions.csv"})
    study.sheet("motions", {"motion": "007", "method": "NA", "action": "<i>Swing", "start": START} | sample.motion)
    study.config(events={"systems": [], "poses": False}, physics=sample.brief_search)
    study.run("all", "share")
    return study


@pytest.fixture
def page(browser, reported):
    browser.resize()
    browser.errors()
    browser.get((reported.path / "results" / "report.html").as_uri())
    browser.stated_frame(".clip")
    browser.execute_script("document.querySelector('.hits').open = true")
    return browser


def open_all(page):
    page.execute_script("document.querySelectorAll('details').forEach((card) => { card.open = true })")
    page.until(lambda: not page.all(".card:not([data-ready])"))


def addresses(page):
    listed = page.execute_script("return [...document.querySelectorAll('[src], [href]')].map((e) => e.src || e.href)")
    return [address for address in listed if not address.startswith("data:")]


def test_each_mistake_is_one_click_from_its_frame(page, scored_events):
    assert len(page.all(".lane")) == 1
    page.click_at(page.one(".comparison summary"))
    missed, false = page.all(".mistakes [data-time]")
    assert (missed.text.split()[0], false.text) == ("missed", "false hit, frame 99")
    for button, frame in ((false, 99), (missed, scored_events[0].frame)):
        page.click_at(button)
        assert page.stated_frame(".clip") == frame
    assert [lane.text for lane in page.all(".lane span")] == ["annotations", SYSTEM]


def test_the_timeline_seeks_the_video(page, scored_events):
    Select(page.one(".events select")).select_by_index(1)
    page.click_mark(".lane:nth-child(2) i")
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


def test_each_shot_leads_to_its_moment(page, reported):
    shots = reported.table(f"clips/{CLIP}/shots.csv")
    buttons = page.all(".shots button")
    assert len(buttons) == len(shots) > 1
    buttons[-1].click()
    assert page.stated_frame(".clip") == int(shots[-1]["frame"])
    assert f"{float(shots[0]['speed_kmh']):.0f} km/h" in buttons[0].get_property("textContent")


def frame_in_view(page):
    return int(page.until(lambda: page.all(".view[data-frame]"))[0].get_attribute("data-frame"))


def test_a_motions_view_steps_by_frames_on_the_sources_clock(page):
    assert frame_in_view(page) == 0
    page.one(".motion [name=forward]").send_keys(Keys.ENTER, Keys.ENTER)
    assert frame_in_view(page) == 2
    assert page.one(".motion output").text.startswith("0:00.44")


def test_a_motions_charts_are_drawn_at_the_screens_size_and_lead_to_their_moments(page):
    plots = page.until(lambda: page.all(".diagnosis .plot"))
    canvas = plots[-1].find_element("css selector", "canvas")
    page.until(lambda: canvas.get_property("width") == round(canvas.rect["width"]))
    page.click_at(canvas, x=16)  # The middle of the time axis.
    assert frame_in_view(page) in (18, 19, 20)


def test_the_subjects_loads_are_charted_as_their_table_has_them(page, reported):
    page.execute_script("document.querySelector('.subject').open = true")
    plots = page.until(lambda: page.all(".subject .forces .plot"))
    peak = max(float(row["total_fz"]) for row in reported.table("motions/007/forces.csv"))
    assert f"Peak: {peak:.1f} body weights" in plots[0].text and "Smoothed at 7 Hz" in page.one(".trust").text
    assert len(page.all(".subject .angles .plot")) == 6 and not page.one(".subject .cycles").is_displayed()
    assert not page.errors()


def test_it_seeks_on_a_server_that_gives_no_part_of_a_file(browser, reported):
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "-d", reported.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            browser.get(f"http://127.0.0.1:{server.stdout.readline().split()[5]}/results/report.html")
            browser.stated_frame(".clip")
            open_all(browser)
            browser.click_at(browser.all(".mistakes [data-time]")[-1])
            assert browser.stated_frame(".clip") == 99
            assert browser.one(".clip video").get_property("currentTime") == pytest.approx(4, abs=0.01)
        finally:
            server.terminate()


def drawn(page):
    """(height, width, 4) BGRA of what is drawn over the clip, and the function from the video's pixels to its own."""
    canvas, video = page.one(".clip .overlay"), page.one(".clip video").rect
    png = b64decode(page.execute_script("return arguments[0].toDataURL()", canvas).partition(",")[2])
    offset = np.array([video[axis] - canvas.rect[axis] for axis in "xy"])
    image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
    return image, lambda pixels: offset + (np.array(pixels) + 0.5) * video["width"] / 640 - 0.5


def places_of(colour, image):
    return np.argwhere((np.abs(image[..., 2::-1].astype(int) - colour).max(axis=2) < 12) & (image[..., 3] > 30))[
        :, ::-1
    ]


def test_the_ball_the_court_and_the_event_are_drawn_in_their_places(page, reported, sample):
    bounce = next(event for event in sample.events.events if event.label == "B" and event.time >= START)
    page.click_at(page.one(".split .court g circle"))
    assert page.stated_frame(".clip") == bounce.frame
    page.until(lambda: len(places_of(BALL_COLOUR, drawn(page)[0])))
    image, to_canvas = drawn(page)
    ring = places_of(BOUNCE_COLOUR, image)
    ring = ring[np.linalg.norm(ring - to_canvas((bounce.x, bounce.y)), axis=1) < 20]
    assert (ring.min(axis=0) + ring.max(axis=0)) / 2 == pytest.approx(to_canvas((bounce.x, bounce.y)), abs=1.5)
    balls = [(float(row["x"]), float(row["y"])) for row in reported.table(f"clips/{CLIP}/ball.csv") if row["x"]]
    trail, lines = places_of(BALL_COLOUR, image), places_of(COURT_COLOUR, image)
    assert np.linalg.norm(trail[:, None] - to_canvas(balls), axis=2).min(axis=1).max() < 11
    assert np.linalg.norm(lines[:, None] - to_canvas(parse_corners(sample.court)), axis=2).min(axis=0).max() < 2
    page.one("[name=drawing]").click()
    assert not drawn(page)[0].any()


def test_a_moved_study_plays_its_video_and_its_results_do_not_tell_where_it_lay(browser, reported, tmp_path):
    results = [path for path in (reported.path / "results").rglob("*") if path.is_file()]
    assert [path for path in results if reported.path.name.encode() + b"/" in path.read_bytes()] == []
    assert not any(reported.path.glob("results/clips/*/*.mp4"))
    shutil.copytree(reported.path, tmp_path / "moved")
    browser.get((tmp_path / "moved/results/report.html").as_uri())
    assert browser.stated_frame(".clip") == 25 * START
    assert unquote(browser.one(".clip video").get_property("src")) == f"file://{tmp_path}/moved/{VIDEO}"


def test_without_its_videos_it_says_so_and_takes_the_one_that_is_chosen(browser, reported, tmp_path):
    shutil.copy(reported.path / "results/report.html", tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    for place in (".clip .message", ".motion .remark"):
        browser.until_text(place, "is missing")
    open_all(browser)
    browser.one(".clip [name=next]").click()
    frame = int(browser.one(".lane .selected").get_attribute("title").split()[-1])
    browser.one(".clip .message input").send_keys(str(reported.path / VIDEO))
    assert browser.stated_frame(".clip") == frame


def test_the_shared_folder_works_alone_and_names_no_folder(browser, reported, sample, tmp_path):
    folder = shutil.copytree(reported.path / "results/share", tmp_path / "sent")
    private = reported.path.name.encode() + b"/", sample.video.parent.parent.name.encode()
    assert not any(name in path.read_bytes() for name in private for path in folder.rglob("*") if path.is_file())
    browser.errors()
    browser.get((folder / "report.html").as_uri())
    open_all(browser)
    browser.click_at(browser.all(".shots button")[-1])
    assert browser.stated_frame(".clip") == int(reported.table(f"clips/{CLIP}/shots.csv")[-1]["frame"])
    assert frame_in_view(browser) == 0
    browser.until(lambda: len(places_of(COURT_COLOUR, drawn(browser)[0])))
    files = [Path(unquote(address.removeprefix("file://"))) for address in addresses(browser) if "#" not in address]
    assert len(files) > 3 and all(file.is_relative_to(folder) and file.is_file() for file in files)
    assert browser.errors() == []


def test_names_stay_text(page, reported):
    open_all(page)
    assert page.one(".clip summary b").text == CLIP
    cells = {cell.text for cell in page.all("td, th")}
    assert {SYSTEM, CLIP, "${x}^$", "NA", "<i>Swing"} <= cells
    assert page.one(".motion summary b").text == "007"
    assert reported.table("evaluation/scores.csv")[0]["system"] == f"'{SYSTEM}"


def test_everything_loads_from_beside_the_page(page, reported):
    open_all(page)
    page.execute_script("document.querySelector('.clip img').scrollIntoView()")
    loaded = "return [...document.querySelectorAll('img, video')].every((e) => e.naturalWidth || e.videoWidth)"
    page.until(lambda: page.execute_script(loaded))
    assert all(address.startswith(reported.path.as_uri()) for address in addresses(page))
    assert page.errors() == []


def test_nothing_is_wider_than_the_screen_and_no_column_is_cut(page):
    open_all(page)
    is_whole = "return [...document.querySelectorAll('html, .scroll')].every((e) => e.scrollWidth <= e.clientWidth + 1)"
    page.until(lambda: page.execute_script(is_whole))
    assert bool(page.all("table.stacked")) or page.width > 360
