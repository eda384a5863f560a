"""The editor, in a browser, on a real server."""

import csv
import json
from urllib.parse import quote

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from rallyflow.court.corners import parse_corners

CLIP, SYSTEM = "<img src=x onerror=alert(1)> #1 é?", "<B>mine"
OFFERED = ((10, "H", 0.9), (30, "B", 0.5), (40, "H", 0.8), (60, "B", 0.3), (80, "H", 0.95))


@pytest.fixture(scope="module")
def finished(new_study, sample):
    study = new_study()
    study.write("found.csv", "frame,label,confidence\n" + "".join("{},{},{}\n".format(*event) for event in OFFERED))
    study.sheet("clips", {"clip": CLIP, "video": sample.video, "track": sample.track, "court": sample.court})
    study.sheet("predictions", {"system": SYSTEM, "clip": CLIP, "path": "found.csv"})
    study.config(events={"systems": [], "poses": False})
    study.run()
    return study


@pytest.fixture(scope="module")
def running(serve, finished):
    return serve(finished)


@pytest.fixture
def page(browser, server):
    browser.resize()
    browser.errors()
    yield open_editor(browser, server)
    for tab in browser.window_handles[:0:-1]:
        browser.switch_to.window(tab)
        browser.close()
    browser.switch_to.window(browser.window_handles[0])
    browser.get(f"{server.address}shared/base.css")
    browser.execute_script("sessionStorage.clear()")  # The steps to undo.


def open_editor(browser, server):
    browser.get(f"{server.address}clips/{quote(CLIP, safe='')}/?token={server.token}")
    browser.stated_frame()
    return browser


def saved(page, server, *keys):
    """The file's events as frame and label, or with these keys too."""
    page.until_text("#saving", "All saved")
    return [(event["frame"], event["label"], *map(event.get, keys)) for event in server.saved(CLIP)["events"]]


def typed_corners(server):
    return np.array(parse_corners(sheet_row(server)["court"]))


def sheet_row(server):
    return next(csv.DictReader((server.study / "config/clips.tsv").read_text().splitlines(), delimiter="\t"))


def test_the_keyboard_alone_corrects_a_clip(page, server):
    page.press("3", "t", "p", Keys.ENTER)  # A serve with the first tag, and a player.
    page.press(Keys.RIGHT, Keys.RIGHT, "m", Keys.ENTER)  # The bounce is two frames later.
    page.press("x")  # The hit at 40 is false.
    page.press("k", ",", Keys.ENTER)  # That is a hit, and a frame earlier.
    page.press(Keys.ENTER, *[Keys.RIGHT] * 10, "b")
    assert saved(page, server) == [(10, "H"), (32, "B"), (59, "H"), (80, "H"), (90, "B")]
    content = server.saved(CLIP)
    assert (content["started_from"], content["spans"]) == (SYSTEM, [[0, 3.98]])
    assert content["events"][0].items() >= {"stroke": "serve", "tag": "dead", "time": 0.4}.items()
    assert content["events"][0].get("player") in ("near", "far", None)
    assert page.one("#progress").text == "All 5 checked · 100% of the clip"
    assert page.one("h1").text.endswith(CLIP) and page.errors() == []


def test_only_what_was_reviewed_is_saved_and_undo_takes_it_all_back(page, server):
    page.press(Keys.ENTER, "x")
    assert saved(page, server) == [(10, "H")]
    assert server.saved(CLIP)["spans"] == [[0, 1.38]]  # Halfway from the deleted bounce to the next hit.
    page.press("z", "z")
    page.until(lambda: not (server.study / "annotations" / f"{CLIP}.json").exists())
    assert page.stated_frame() == 10 and page.one("#progress").text.startswith("0 of 5")
    page.press("y")
    assert saved(page, server) == [(10, "H")]


def test_the_least_sure_come_first(page, server):
    page.press("o")
    for frame in (60, 30, 40):
        assert page.stated_frame() == frame
        page.press(*"." * (frame == 30), Keys.ENTER)
    assert saved(page, server) == [(31, "B"), (40, "H"), (60, "B")]
    assert server.saved(CLIP)["spans"] == [[0.78, 2.78]]


@pytest.mark.parametrize("correction", [".", "k", "h"])
def test_a_correction_keeps_its_place_among_the_least_sure(page, correction):
    page.press("o", Keys.DOWN, correction)
    assert page.all(".events .rows button").index(page.one(".events [aria-current=true]")) <= 2
    page.press(Keys.DOWN)
    assert page.stated_frame() == 40


def test_undo_selects_the_event_that_it_restores(page, server):
    page.press(Keys.DOWN, *[Keys.LEFT] * 14, "m", "z", "k")
    assert saved(page, server) == [(30, "H")]
    page.press(*[Keys.RIGHT] * 20, "b", "z", "x", "k")  # With the added bounce gone, no event is at hand.
    assert saved(page, server) == [(30, "H")]


def test_a_double_click_or_a_held_key_deletes_one_event_and_a_rally_can_be_reset(page, server):
    page.execute_script("arguments[0].scrollIntoView({block: 'end'})", page.one("[name=delete]"))
    webdriver.ActionChains(page, duration=0).double_click(page.one("[name=delete]")).perform()
    assert page.one("#progress").text.startswith("0 of 4")
    hold = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: arguments[0], repeat: true, bubbles: true}))"
    page.press("x")
    for key in ("x", "Delete", "Enter", "ArrowRight"):
        page.execute_script(hold, key)
    assert page.one("#progress").text.startswith("0 of 3") and page.stated_frame() == 41
    assert saved(page, server) == []
    page.refresh()
    page.stated_frame()
    webdriver.ActionChains(page, duration=0).key_down(Keys.SHIFT).send_keys("r").key_up(Keys.SHIFT).perform()
    assert page.one("#progress").text.startswith("0 of 5") and page.stated_frame() == 10
    page.press("z", "z")
    assert page.one("#progress").text.startswith("0 of 4") and page.stated_frame() == 30


def test_no_button_moves_whatever_appears(page, server):
    script = """const always = "header button, header a, #event button, .controls button, .browse button, #list [name]";
        return [...document.querySelectorAll(always)].map((each) => {
          const { x, y, width } = each.getBoundingClientRect();
          return [each.name, ...[x, y + scrollY, width].map(Math.round)];
        })"""
    places = page.execute_script(script)
    for keys in ("ppt", "sss", "." * 20, "r", Keys.RIGHT * 12, " ", " g", "g" + Keys.ENTER * 6):
        page.press(*keys)
        assert page.execute_script(script) == places
        assert keys != "r" or page.all("#notices .notice")
    page.until_text("#running", "Out of date")
    assert page.execute_script(script) == places


def test_enter_accepts_after_a_click_on_the_report(page, server):
    page.one("header > a").click()
    page.until(lambda: len(page.window_handles) == 2)
    page.switch_to.window(page.window_handles[0])
    page.press(Keys.ENTER)
    assert saved(page, server) == [(10, "H")] and len(page.window_handles) == 2


def test_from_nothing_only_the_watched_frames_count_also_after_a_reload(page, server):
    page.press("g", "l", "h", *[Keys.RIGHT] * 15, "b", "l", "h")
    assert saved(page, server) == [(35, "H"), (50, "B"), (75, "H")]
    assert server.saved(CLIP)["spans"] == [[1.22, 2.18], [2.82, 3.18]]
    assert "nothing" in open_editor(page, server).one("[name=system]").text
    page.press("g", Keys.UP, "x")
    page.until(lambda: server.saved(CLIP)["started_from"] == SYSTEM)
    page.press("z")
    page.until(lambda: server.saved(CLIP)["started_from"] is None)


def test_a_watched_stretch_is_accepted_at_once(page, server):
    page.press(Keys.DOWN, *[Keys.RIGHT] * 12, "r")
    assert saved(page, server) == [(30, "B"), (40, "H")]


def test_no_event_is_doubled_or_accepted_in_passing(page, server):
    page.press(Keys.DOWN, *"." * 11)
    assert saved(page, server) == [(39, "B")] and "Another event" in page.one("#notices").text
    page.press(Keys.LEFT, "b")
    assert saved(page, server) == [(38, "B")]


def test_a_replay_comes_back_to_its_event(page):
    page.press(Keys.DOWN, "w")
    page.until(lambda: page.execute_script("return document.querySelector('video').played.length"))
    page.until(lambda: page.one("video").get_property("paused") and page.one("[name=rate]").text.startswith("1"))
    assert page.stated_frame() == 30


def test_the_button_gives_new_scores_and_the_corrections_count(page, server, finished):
    own = {path: path.read_bytes() for path in (server.study / "results/clips" / CLIP / "events").glob("<*")}
    page.press(Keys.ENTER, "x", "u")
    page.until_text("#scores:not([hidden], .old)", "favour it")
    assert [cell.text for cell in page.all("#scores td")] == [SYSTEM, "0.00", "1.00", "0", "1"]
    page.until_text("#running", "Results are up to date")

    def corrected(table, *columns):
        rows = finished.table(f"clips/{CLIP}/{table}.csv")
        return [tuple(map(row.get, columns)) for row in rows if row.get("system", "annotations") == "annotations"]

    assert corrected("shots", "frame", "source") == [("10", "annotations"), ("40", SYSTEM), ("80", SYSTEM)]
    assert corrected("bounces", "source") == [("inferred",)]
    assert corrected("rallies", "start", "shots") == [("0.4", "3")]
    assert {row["clips_started_from"] for row in finished.table("evaluation/scores.csv")} == {"1"}
    assert own == {path: path.read_bytes() for path in own}
    page.press("z")
    page.until_text("#running", "Out of date: new corrections")
    open_editor(page, server).until(lambda: page.all("#scores.old"))
    page.until_text("#running", "Out of date: new corrections")
    page.get(f"{server.address}results/report.html")
    page.until_text("#outdated", f"lack the new corrections of {CLIP}")
    assert "in the 34% of the clip that was reviewed" in page.one(".comparison").text
    assert page.one(".events option").get_property("text") == "as corrected: 4 events"
    assert page.one("#accuracy td .tag").text == "favoured"
    assert len(page.all(".clip .split .court [data-time]")) == 1


def test_a_corner_is_dragged_out_of_the_picture(page, server, finished, sample):
    before = typed_corners(server)
    page.press("c")
    page.until_text("#court", "from the sheet")
    video, canvas = page.one("video").rect, page.one(".overlay")
    scale = video["width"] / 640
    middle = np.array([canvas.rect[start] + canvas.rect[side] / 2 for start, side in (("x", "width"), ("y", "height"))])
    x, y = np.array([video["x"], video["y"]]) + scale * before[0] - middle
    drag = webdriver.ActionChains(page, duration=0).move_to_element_with_offset(canvas, x, y).click_and_hold()
    drag.move_by_offset(-scale * (before[0, 0] + 30), 0).release().perform()
    page.until_text("#court", "Saved")
    assert typed_corners(server) == pytest.approx(np.array([(-30, before[0, 1]), *before[1:]]), abs=1.5 / scale)
    page.press("n", Keys.UP)
    page.until(lambda: typed_corners(server)[1, 1] == pytest.approx(before[1, 1] - 1))
    page.press("z", "z")
    page.until(lambda: (typed_corners(server) == before).all())
    page.press(Keys.UP)
    page.until_text("#running", " court")


def test_a_killed_server_loses_no_change(page, server):
    page.press(Keys.ENTER, Keys.ENTER)
    server.kill()
    page.press(".", Keys.ENTER)
    page.until_text("#saving", "Not saved")
    server.start()
    page.until_text("#notices", "Open the address that rallyflow review printed")
    assert page.one("#saving").text == "Not saved"
    page.open_in_another_tab(server.printed_address)
    assert saved(page, server) == [(10, "H"), (30, "B"), (41, "H")]
    assert page.stated_frame() == 60

    server.kill()
    page.press("x")
    page.until_text("#saving", "Not saved")
    page.get("about:blank")
    server.start()
    open_editor(page, server)
    page.until_text("#notices", "recovered")
    assert page.stated_frame() == 80 and len(saved(page, server)) == 3


def test_a_corner_that_is_moved_while_the_server_is_down_is_saved_when_it_is_back(page, server, sample):
    page.press("c")
    page.until_text("#court", "from the sheet")
    server.kill()
    page.press(Keys.UP)
    page.until_text("#notices", "The court is not saved yet")
    page.open_in_another_tab(server.start().printed_address)
    page.until_text("#court", "Saved")
    assert typed_corners(server)[0][1] == pytest.approx(parse_corners(sample.court)[0][1] - 1)

    server.kill()
    page.press(Keys.UP)
    page.until_text("#saving", "Not saved")
    assert "Saved" not in page.one("#court").text
    page.get("about:blank")
    open_editor(page, server.start()).until_text("#notices", "recovered")
    page.until_text("#saving", "All saved")
    assert typed_corners(server)[0][1] == pytest.approx(parse_corners(sample.court)[0][1] - 2)


def test_a_court_is_placed_in_any_frame_and_corners_that_only_stand_in_are_not_saved(page, server):
    sheet = server.study / "config/clips.tsv"
    sheet.write_text(sheet.read_text().rpartition("\t")[0] + "\tnone\n")
    page.press("c")
    page.until_text("#court", "No court is known")
    page.press("l")
    assert page.stated_frame() == 35
    page.press(Keys.UP, "n", Keys.UP, "n", Keys.UP)
    page.until_text("#court", "Still to place: 4.")
    assert page.one("#saving").text == "All saved" and sheet.read_text().endswith("\tnone\n")
    page.press("n", Keys.UP)
    page.until_text("#court", "Saved")
    assert typed_corners(server)[0] == pytest.approx((0.15 * 640, 0.85 * 360 - 1))
    assert float(sheet_row(server)["court_time"]) == 35 / 25
    open_editor(page, server).press("c")
    page.until_text("#court", "from the sheet")
    assert page.stated_frame() == 35


def test_a_save_whose_answer_was_lost_is_no_conflict(page, server):
    lose_answers = """const real = window.fetch.bind(window); window.isLosing = true;
        window.fetch = (...asked) => real(...asked).then((said) => (window.isLosing ? null : said))"""
    page.execute_script(lose_answers)
    page.press(".")
    page.until_text("#saving", "Not saved")
    page.press(".", ".")
    page.execute_script("window.isLosing = false")
    assert saved(page, server) == [(13, "H")]
    assert page.one("#notices").text == ""


def open_second_tab(page, server):
    """Neither tab looks at the file by itself, as one in the background does not. Returns the first."""
    asleep = "Object.defineProperty(document, 'hidden', {value: true})"
    page.execute_script(asleep)
    first = page.current_window_handle
    page.switch_to.new_window("tab")
    open_editor(page, server).execute_script(asleep)
    return first


def test_two_tabs_change_neighbouring_events_and_each_can_undo_its_own(page, server):
    page.press(*[Keys.ENTER] * 5, Keys.UP, Keys.UP, Keys.UP)
    saved(page, server)
    first = open_second_tab(page, server)
    page.press(Keys.DOWN, Keys.DOWN, ",", ",", "2")
    saved(page, server)
    page.switch_to.window(first)
    page.press(".", "k")
    assert saved(page, server, "stroke")[1:3] == [(31, "H", None), (38, "H", "backhand")]
    page.press("z", "z")
    assert saved(page, server, "stroke")[1:3] == [(30, "B", None), (38, "H", "backhand")]


@pytest.mark.parametrize(
    ("keys", "choice", "kept"),
    [(",", "Keep theirs", [(11, "H")]), (",", "Keep mine", [(9, "H")]), ("x", "Keep mine", [])],
)
def test_two_tabs_join_their_changes_and_ask_where_they_clash(page, server, keys, choice, kept):
    first = open_second_tab(page, server)
    page.press(Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert saved(page, server) == [(40, "H")]
    page.switch_to.window(first)
    page.press(".")
    assert saved(page, server) == [(11, "H"), (40, "H")]
    assert "another tab" in page.one("#notices").text

    page.switch_to.window(page.window_handles[1])
    page.press(*[Keys.UP] * 3, keys)
    page.until_text("#notices", "both here and")
    page.press("z", "x")  # No change is taken before the answer.
    assert [event["frame"] for event in server.saved(CLIP)["events"]] == [11, 40]
    next(button for button in page.all("#notices button") if button.text == choice).click()
    assert saved(page, server) == [*kept, (40, "H")]


def test_a_file_that_another_program_has_broken_is_not_overwritten(page, server):
    page.press(Keys.ENTER)
    saved(page, server)
    file = server.study / "annotations" / f"{CLIP}.json"
    whole = json.loads(file.read_text())
    file.write_text('{"events": [')
    page.press(Keys.ENTER)
    page.until_text("#saving", "Not saved")
    assert file.read_text() == '{"events": ['
    file.write_text(json.dumps(whole | {"annotator": "Zoé"}))
    assert saved(page, server) == [(10, "H"), (30, "B")]
    assert server.saved(CLIP)["annotator"] == "Zoé"


def test_a_read_only_study_is_shown_and_loses_nothing(page, server):
    page.press(Keys.ENTER)
    saved(page, server)
    folder = server.study / "annotations"
    folder.chmod(0o555)
    try:
        page.press(Keys.ENTER)
        page.until_text("#notices", "read-only")
        assert page.one("#saving").text == "Not saved" and len(server.saved(CLIP)["events"]) == 1
        page.get("about:blank")
        open_editor(page, server).until_text("#notices", "Nothing can be changed")
        assert not page.one("[name=accept]").is_enabled()
    finally:
        folder.chmod(0o755)
    assert saved(page, server) == [(10, "H"), (30, "B")]


def test_a_phone_can_do_it_by_touch(page, server):
    page.resize(360, 740)
    page.click_mark(".lane i", 1)
    assert page.stated_frame() == 30
    for name in ("later", "accept", "delete"):
        page.click_at(page.one(f"[name={name}]"))
    assert saved(page, server) == [(31, "B")]
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360
    page.get(server.address)
    assert CLIP in page.one("a.clip").text and "1 event checked" in page.one("a.clip").text
    assert page.execute_script("return document.documentElement.scrollWidth") <= 360
