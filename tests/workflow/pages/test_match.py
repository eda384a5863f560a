"""A short match, from its track to the review by point, the report, the videos and the workbook."""

import json
import os
import random
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import openpyxl
import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from rallyflow.ball.files import write_track
from rallyflow.ball.track import BallTrack
from rallyflow.cli import main
from rallyflow.court.calibration import CORNERS
from rallyflow.match.score import Score, steps
from rallyflow.synthetic.flight import aim
from rallyflow.synthetic.viewpoints import broadcast_camera
from rallyflow.tennis import BALL_RADIUS

CLIP, ANA, BEA = "Zoé's final", "=Ana <b>", "Bea"
FPS, POINT_S, FIRST_S = 25, 10, 3
SCRIPT = "sSRss" + "ssss" + "rrrr" + "s"
"""Whether the server or the receiver wins. After a capital's last hit the ball is lost, so the two could be swapped."""
WINNERS = [0, 0, 1, 0, 0, *[1] * 9]
LAST_HIT_S = 2.7
SEEDS = int(os.environ.get("RALLYFLOW_TEST_SEEDS", 1))


def contacts(side, is_deuce_court, letter):
    """The seconds, label and place of each contact of a point of three shots, and of the ball's last sight."""
    right, length = -side * (1 if is_deuce_court else -1), 10.5 if letter in "sS" else 13.5
    return [
        (0.0, "H", (0.8 * right, 11.9 * side, 2.7)),
        (0.52, "B", (-2 * right, -5 * side, BALL_RADIUS)),
        (1.0, "H", (-3 * right, -11.8 * side, 1.0)),
        (2.2, "B", (1, 8 * side, BALL_RADIUS)),
        (LAST_HIT_S, "H", (1.6, 12 * side, 1.0)),
        (3.9, "B", (-3.4, -length * side, BALL_RADIUS)),
        (4.4, None, (-4.3, -(length + 4) * side, 1.0)),
    ][: 5 if letter.isupper() else None]


@pytest.fixture(scope="module")
def played(new_study, encode):
    study, camera = new_study(), broadcast_camera(640, 360)
    time = np.arange(FPS * (POINT_S * len(SCRIPT) + FIRST_S)) / FPS
    ball, events, score, side = np.full((len(time), 3), np.nan), [], Score(), -1
    for index, letter in enumerate(SCRIPT):
        start = FIRST_S + POINT_S * index
        own = [(start + at, *rest) for at, *rest in contacts(side, score.is_deuce_court, letter)]
        events += [f"{round(at * FPS)},{label}\n" for at, label, _ in own if label]
        for (first, _, origin), (last, _, target) in pairwise(own):
            rows = (first <= time + 1e-6) & (time <= last)
            ball[rows] = aim(first, np.array(origin), np.array(target), last - first).position(time[rows])
        step = steps(score, letter in "sS", "ad")[0]
        score, side = step.score, -side if step.changes_server ^ step.score.changed_ends else side
    study.write("found.csv", "frame,label\n" + "".join(events))
    xy = camera.project(ball)
    write_track(BallTrack(time, xy, np.isfinite(xy[:, 0]), FPS, 640, 360), study.path / "ball.csv")
    grey = np.full((360, 640, 3), 128, np.uint8)
    encode(study.path / "a.mp4", ((at, grey) for at in time), g="25")
    court = " ".join(f"{x:.1f},{y:.1f}" for x, y in camera.project(CORNERS))
    cells = {"video": "a.mp4", "track": "ball.csv", "court": court, "scoring": "ad", "players": f"{ANA} v {BEA}"}
    study.sheet("clips", {"clip": CLIP, **cells})
    study.sheet("predictions", {"system": "true", "clip": CLIP, "path": "found.csv"})
    study.config(events={"systems": [], "poses": False})
    study.run()
    return study


@pytest.fixture(scope="module")
def running(serve, played, tmp_path_factory):
    """On a copy, which the tests may correct and update."""
    return serve(type(played)(shutil.copytree(played.path, tmp_path_factory.mktemp("copy") / "study")))


@pytest.fixture
def review(browser, server):
    browser.resize()
    browser.get(server.printed_address)
    browser.execute_script("sessionStorage.clear()")
    browser.errors()
    browser.one("a.clip").click()
    yield settled(browser)
    browser.get("about:blank")


def settled(page, *keys):
    """Press keys one by one with the video stopped, and wait until all is scored and saved."""
    script = """document.querySelector("video")?.pause();
        return document.querySelector("[data-ready]:not([aria-busy=true]) .video[aria-busy=false]") &&
          document.getElementById("saving").textContent === "All saved" """
    for key in keys or [None]:
        if key:
            page.press(key)
        page.until(lambda: page.execute_script(script))
    return page


def at_hand(page):
    name = page.one("#point h3 span").get_property("textContent")
    return int(name.split()[1]) if name.startswith("Point") else None


def listed(page):
    """Each row's winner, and its points before it."""
    script = """return [...document.querySelectorAll(".plays button:not(.removed)")].map(
        (row) => [Number(row.firstChild.className.slice(4) || -1), row.children[1].textContent.replace("–", "-")])"""  # noqa: RUF001
    return [tuple(row) for row in page.execute_script(script)]


def winners(page):
    return [winner for winner, _ in listed(page)]


def go_to(page, number):
    page.execute_script("document.querySelector(arguments[0]).click()", f".plays [title='Point {number}']")
    return settled(page)


def board(page):
    return page.execute_script("return [...document.querySelectorAll('.board td')].map((cell) => cell.textContent)")


def test_the_least_sure_comes_first_and_then_the_point_that_its_correction_turns(review, server):
    first, shown = at_hand(review), winners(review)
    assert first in (2, 3) and shown[:1] + shown[3:] == WINNERS[:1] + WINNERS[3:]
    settled(review, "21"[shown[first - 1]])
    assert winners(review) == [0, shown[2], shown[1], *WINNERS[3:]]
    assert "That changes 1 other point" in review.one("#said").text
    assert at_hand(settled(review, Keys.DOWN)) == 5 - first
    settled(review, Keys.ENTER)
    assert "No doubtful point is left" in review.one("#notices").text
    content = server.saved(CLIP)
    assert (content["spans"], content["events"], len(content["points"])) == ([], [], 2)
    assert review.errors() == []


def test_the_pauses_are_skipped_and_stay_within_reach(review):
    go_to(settled(review, "t"), 6)
    assert review.stated_frame() == pytest.approx(FPS * (FIRST_S + 5 * POINT_S - 1.5), abs=15)
    assert board(review) == ["1", "0", "0", "0"]
    settled(review, ",", ".")  # The last hit.
    assert review.stated_frame() == round(FPS * (FIRST_S + 5 * POINT_S + LAST_HIT_S))
    review.press("f", " ")
    review.until(lambda: at_hand(review) == 7)
    ranges = "const {played} = document.querySelector('video'); return played.start(played.length - 1)"
    review.until(lambda: review.execute_script(ranges) > FIRST_S + 6 * POINT_S - 1.6)
    assert board(settled(review))[::2] == ["1", "0"] and board(review)[3] == "15"
    go_to(review, 7)
    assert at_hand(settled(review, "w")) is None and not review.one("[name=winner-0]").is_enabled()


def test_a_call_turns_a_point_and_the_later_word_counts(review, server):
    settled(go_to(review, 14), "o")
    [mark] = server.saved(CLIP)["events"]
    assert (mark["frame"], mark["outcome"]) == (round(FPS * (FIRST_S + 13 * POINT_S + LAST_HIT_S)), "out")
    assert winners(review)[-1] == 0
    settled(review, "2")
    assert winners(review)[-1] == 1 and server.saved(CLIP)["events"] == []
    settled(review, "n")
    assert "Bea: into the net" in review.one("#point > p").text and "points" not in server.saved(CLIP)
    settled(review, "z", "z", "z")
    assert not any((server.study / "annotations").iterdir()) and winners(review)[3:] == WINNERS[3:]


def test_a_point_is_removed_brought_back_and_added(review):
    settled(go_to(review, 14), "x")
    assert len(listed(review)) == 13
    review.execute_script("document.querySelector('.removed').click()")
    assert len(listed(settled(review))) == 14
    settled(go_to(review, 14), *"kkka", "1")
    assert listed(review)[-2:] == [(1, "0-0"), (0, "0-15")]


def test_ends_the_score_and_the_names_are_given_once(review, server):
    settled(go_to(review, 14), "c")
    assert server.saved(CLIP)["points"] == [{"time": FIRST_S + 13 * POINT_S, "changed_ends": False}]
    assert winners(review)[-1] == 0
    settled(go_to(settled(review, "z"), 1), "s")
    review.press("45", Keys.ENTER)
    review.until_text("#score .failure", "cannot stand here")
    review.one("[name=points0]").clear()
    review.one("[name=points0]").send_keys("0", Keys.TAB, Keys.TAB, "2", Keys.TAB, "2", Keys.TAB, "2", Keys.ENTER)
    review.until(lambda: not review.all("dialog[open]"))
    assert board(settled(review))[::2] == ["2", "2"] and "set 2, game 8" in go_to(review, 14).one("#point h3").text

    review.press("p", "Cy", Keys.TAB, "cy", Keys.ENTER)
    review.until_text("#names .failure", "two players have one name")
    review.press("nthia", Keys.ENTER)
    review.until_text("#running", "new corrections and names")
    review.until_text("[name=winner-1]", "cynthia")
    review.one("header nav a:last-child").click()
    review.until_text("[name=player]", "Cy, near end")
    for hitter in ("cynthia, far end", "Player: none", "Cy, near end"):
        review.press("p")
        review.until_text("[name=player]", hitter)
    review.until_text("#saving", "All saved")
    assert [note["games"] for note in server.saved(CLIP)["points"]] == [[2, 2]]  # Editing events keeps the notes.


def test_two_tabs_correct_neighbouring_points_and_no_button_moves(review, server):
    places = """return [...document.querySelectorAll("button[data-keys]")].map((each) => {
        const { x, y, width } = each.getBoundingClientRect();
        return [each.name, ...[x, y + scrollY, width].map(Math.round)];
      })"""
    asleep, first = "Object.defineProperty(document, 'hidden', {value: true})", review.current_window_handle
    review.execute_script(asleep)
    before = review.execute_script(places)
    review.switch_to.new_window("tab")
    review.get(f"{server.address}clips/{CLIP}/points")
    settled(go_to(settled(review), 2), "2")
    review.close()
    review.switch_to.window(first)
    settled(go_to(review, 3), "1")
    review.until(lambda: winners(review)[:3] == [0, 1, 0] and len(review.all(".plays .good")) == 2)
    assert [note["time"] for note in server.saved(CLIP)["points"]] == [13, 23]
    assert settled(review, "w").execute_script(places) == before


def test_a_correction_outlives_the_server_and_its_score_follows(review, server):
    go_to(review, 14)
    server.kill()
    review.press("1")
    review.until_text("#saving", "Not saved")
    assert review.one("[name=winner-0]").get_attribute("aria-pressed") == "true"
    review.open_in_another_tab(server.start().printed_address)
    review.until(lambda: winners(review)[-1] == 0)
    assert len(settled(review) and server.saved(CLIP)["points"]) == 1


@pytest.mark.parametrize("run", range(SEEDS))
def test_any_run_of_corrections_leaves_the_file_as_a_model_says(review, server, run):
    """The model is the end that each point was given to, and its earlier and later states."""
    chance, given, done, undone = random.Random(f"{review.name} {run}"), {}, [], []
    keys = chance.choices([*"1122zzy", Keys.ENTER, "reload"], k=24)
    for key in [*keys[:12], "1", "u", *keys[12:]]:
        if key in ("1", "2", Keys.ENTER):
            go_to(review, number := chance.choice([2, 3, 14]))
            team = winners(review)[number - 1] if key == Keys.ENTER else int(key) - 1
            end = "far" if "far end" in review.one(f"[name=winner-{team}]").text else "near"
            if (changed := given | {FIRST_S + POINT_S * (number - 1): end}) != given:
                given, done, undone = changed, [*done, given], []
        elif key in "zy" and (earlier := done if key == "z" else undone):
            (undone if key == "z" else done).append(given)
            given = earlier.pop()
        review.refresh() if key == "reload" else review.press(key)
        settled(review)
        notes = server.saved(CLIP)["points"] if any(server.study.glob("annotations/*.json")) else []
        assert sorted((note["time"], note["winner_end"]) for note in notes) == sorted(given.items())
        if key == "u":
            review.until_text("#running", "Results are up to date")
            match = json.loads((server.study / "results/clips" / CLIP / "match.json").read_text())
            assert [(ANA, BEA).index(point["winner"]) for point in match["points"]] == winners(settled(review))
            assert 'id="accuracy"' not in (server.study / "results/report.html").read_text()
    assert review.errors() == []


@pytest.fixture
def report(browser, played):
    browser.resize()
    browser.errors()
    browser.get((played.path / "results/report.html").as_uri())
    browser.stated_frame()
    return browser


def figures(page, name):
    """The two buttons of a row."""
    return page.find_elements("xpath", f'//*[@class="duel"][span="{name}"]/button')


def playlist(page):
    return page.execute_script(
        "return [...document.querySelectorAll('.plays button')].map((row) => +row.title.slice(6))"
    )


def choose(page, **values):
    for name, value in values.items():
        page.execute_script(
            "arguments[0].scrollIntoView({block: 'end'})", select := page.one(f".filters [name={name}]")
        )
        Select(select).select_by_value(value)


def test_the_report_begins_with_the_score_and_has_the_figures_of_the_table(report, played):
    assert [row.text.split()[-2:] for row in report.all(".result tr")] == [["1", "0"], ["2", "15"]]
    assert report.one(".result th").text == ANA and not report.all(".comparison, #accuracy")
    rows = {row["player"].lstrip("'"): row for row in played.table("statistics.csv") if row["clip"]}
    for name, column in {"Points won": "points_won", "Winners": "winners", "Shots": "shots"}.items():
        assert [each.text for each in figures(report, name)] == [rows[player][column] for player in (ANA, BEA)]
    assert figures(report, "Break points won")[1].text.split() == ["100%", "1", "of", "1"]
    kmh = float(rows[BEA]["first_serve_kmh"])
    assert int(figures(report, "First serve, mean")[1].text.removesuffix(" km/h")) == pytest.approx(kmh, abs=0.6)
    report.click_at(report.one(".units [value=mph]"))
    mph = figures(report, "First serve, mean")[1].text.removesuffix(" mph")
    assert int(mph) == pytest.approx(kmh / 1.609344, abs=0.6)
    report.click_at(report.one(".units button"))
    assert report.execute_script("return document.documentElement.scrollWidth") <= report.width
    assert report.errors() == []


def test_a_number_a_dot_and_a_game_play_their_points_in_sight(report):
    def plays(number):
        report.until(lambda: 0 <= report.stated_frame() / FPS - (FIRST_S + POINT_S * (number - 1) - 1.6) < 6)
        box = report.execute_script("return document.querySelector('.picture').getBoundingClientRect().toJSON()")
        return box["top"] >= -1 and box["bottom"] <= 800 and not report.one("video").get_property("paused")

    report.click_at(figures(report, "Break points won")[1])
    assert playlist(report) == [13] and plays(13)
    report.click_at(report.all(".halves .team1 .marks circle")[1])  # The serves of 7 and 9 land on one spot.
    number = int(report.one(".plays [aria-current]").get_attribute("title").removeprefix("Point "))
    assert playlist(report) == [6, 7, 8, 9, 14] and number in (7, 9) and plays(number)
    report.click_at(report.all(".games button")[2])
    assert playlist(report) == [10, 11, 12, 13] and plays(10)
    assert report.all(".games button")[2].get_attribute("title") == "Set 1, game 3: Bea breaks"
    report.one("[name=rate]").click()
    assert plays(11)


def test_a_filter_is_a_video_by_the_command_that_the_page_gives(report, played):
    choose(report, player=ANA, ending="error")
    assert playlist(report)[-4:] == [10, 11, 12, 13] and figures(report, "Points won")[0].text == "0"
    choose(report, stake="break point")
    report.click_at(report.one("[data-part=send]"))
    command = shlex.split(report.one(".playlist code").text)
    assert command == ["rallyflow", "cut", "--points", "13", "--", f"{played.path}/", CLIP]
    if report.name == "chrome":
        subprocess.run([Path(sys.executable).with_name("rallyflow"), *command[1:]], check=True)
        assert chapters(played.path / "cuts/Zoé_s final points 13.mp4") == [f"Point 13, at 1-1 0-40. {ANA}: out"]


def chapters(video):
    with av.open(video) as container:
        return [chapter["metadata"]["title"] for chapter in container.chapters()]


def test_a_served_report_makes_the_video_itself(browser, server, tmp_path):
    browser.get(f"{server.address}results/report.html?token={server.token}")
    browser.stated_frame()
    browser.execute_script("HTMLAnchorElement.prototype.click = () => {}")  # The test fetches it.
    choose(browser, stake="break point")
    browser.click_at(browser.one("[data-part=send]"))
    address = browser.until(lambda: browser.all(".playlist a"))[0].get_property("href")
    (tmp_path / "a.mp4").write_bytes(server.get(address.removeprefix(server.address)))
    assert [title.partition(",")[0] for title in chapters(tmp_path / "a.mp4")] == ["Point 13"]


def test_the_command_cuts_a_filter_with_the_score_on_it(played, tmp_path):
    options = ["cut", str(played.path), "--player", "bea", "--ending", "winners", "-o", str(tmp_path / "a.mp4")]
    main([*options, "--points", "7-9"])
    assert [title.partition(",")[0] for title in chapters(tmp_path / "a.mp4")] == ["Point 7", "Point 8", "Point 9"]
    with av.open(tmp_path / "a.mp4") as container:
        frames = np.array([frame.to_ndarray(format="gray")[:60, :200] for frame in container.decode(video=0)], float)
    changes = np.flatnonzero(np.abs(np.diff(frames, axis=0)).max(axis=(1, 2)) > 100)
    assert frames[0].min() < 50 and len(changes) == 3  # The board is there, and turns when each point is decided.
    for more, message in ((["--set", "1"], "is there already"), (["-o", "b.mp4", "--points", "7 to 9"], "like 3,7-9")):
        with pytest.raises(SystemExit, match=message):
            main([*options, *more])
    with pytest.raises(SystemExit, match=r"no point has 'Cy'\. This clip has =Ana <b>, Bea"):
        main(["cut", str(played.path), "--player", "Cy"])


def test_the_workbook_holds_the_tables_and_text_stays_text(played):
    book = openpyxl.load_workbook(played.path / "results/matches.xlsx")
    tables = {"statistics": "statistics.csv"} | {name: f"clips/{CLIP}/{name}.csv" for name in ("points", "shots")}
    assert book.sheetnames == list(tables)
    for name, table in tables.items():
        columns, *rows = book[name].values
        for row, written in zip(rows, played.table(table), strict=True):
            for column, cell in written.items():
                value = row[columns.index(column)]
                assert value == (float(cell) if isinstance(value, int | float) else cell.lstrip("'") or None)
    assert {cell.data_type for row in book["points"] for cell in row} == {"s", "n"}
