"""The frame on the screen is the one that the page states. Each frame has its number burnt in, as bars."""

import cv2
import numpy as np
import pytest
from selenium.webdriver.common.keys import Keys

FRAMES, BITS = 100, 8
HIDDEN = 6
"""Frames before a trim, which the file still holds."""
UNEVEN = np.cumsum([0, *np.random.default_rng(0).choice([1 / 60, 1 / 30, 1 / 24, 0.2], FRAMES - 1)])
REORDERED = {"preset": "veryfast", "bf": "3", "b_strategy": "0", "g": "40"}
VIDEOS = {
    "25": (".mp4", np.arange(FRAMES) / 25, {}),
    "29.97": (".mp4", np.arange(FRAMES) * 1001 / 30000, {"rate": 30, "rotation": 90}),
    "60 and late": (".mov", 0.13 + np.arange(FRAMES) / 60 + np.resize([0, 0.001, -0.001], FRAMES), {"rate": 60}),
    "variable": (".mp4", UNEVEN, {}),
    "trimmed": (".mp4", np.arange(-HIDDEN, FRAMES) / 25 + 0.035, {}),
    "late and mirrored": (".mkv", 3 + UNEVEN, {"mirrored": True}),
    "no browser's codec": (".mp4", np.arange(FRAMES) / 25, {"codec": "mpeg4", "qmax": "4"}),
}
COPIED = {"late and mirrored", "no browser's codec"}
STARTS = {"29.97": 0.21, "late and mirrored": 0.33}
"""Seconds, between two frames."""
TARGETS = (41, 12, 99, 40, 39, 77)


def bars(frame):
    """With a grey band below them, so that a picture that is upside down reads wrong."""
    image = np.full((96, 160, 3), 128, np.uint8)
    image[:60] = np.repeat([255 * (frame >> bit & 1) for bit in range(BITS)], 160 // BITS)[:, None]
    return image


@pytest.fixture(scope="module")
def counted(new_study, encode):
    study = new_study()
    study.write("marks.csv", "frame,label\n" + "".join(f"{frame},hit\n" for frame in TARGETS))
    rows = []
    for number, (clip, (suffix, times, options)) in enumerate(VIDEOS.items()):
        frames = ((time, bars(frame)) for frame, time in enumerate(times, FRAMES - len(times)))
        settings = options if "codec" in options else REORDERED | options
        video = encode(study.path / f"{number}{suffix}", frames, **settings)
        rows.append({"clip": clip, "video": video.name, "court": "none", "start": STARTS.get(clip)})
    study.sheet("clips", *rows)
    study.sheet("predictions", *({"system": "marks", "clip": clip, "path": "marks.csv"} for clip in VIDEOS))
    study.config(events={"systems": [], "poses": False})
    study.run("all", "results/clips/29.97/overlay.mp4")
    return study


@pytest.fixture(scope="module")
def server(serve, counted):
    return serve(counted)


def open_editor(browser, server, clip):
    """With nothing drawn over the bars."""
    browser.resize(height=560)
    browser.get(f"{server.address}clips/{clip}/?token={server.token}")
    browser.stated_frame()
    browser.press("d")


def open_card(browser, counted, clip):
    """The selector of the clip's card in the report."""
    browser.resize()
    browser.get((counted.path / "results/report.html").as_uri())
    card = f".clip:nth-of-type({list(VIDEOS).index(clip) + 1})"
    browser.execute_script("arguments[0].open = true", browser.one(card))
    browser.stated_frame(card)
    browser.one(f"{card} [name=drawing]").click()
    return card


def burnt_frame(browser, within=""):
    """As the screen shows it."""
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    png = browser.one(f"{within} video").screenshot_as_png
    image = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE)
    height, width = image.shape
    reach = min(width, height * 160 / 96) / BITS
    row = image[int(0.55 * height), (width / 2 + reach * (np.arange(BITS) - (BITS - 1) / 2)).astype(int)]
    return sum(int(value > 128) << bit for bit, value in enumerate(row))


def assert_shows(browser, frame, within=""):
    assert (browser.stated_frame(within), burnt_frame(browser, within)) == (frame, frame)
    assert browser.one(f"{within} output").text.endswith(f"frame {frame}")


@pytest.mark.parametrize("clip", VIDEOS)
def test_the_editor_shows_the_frame_that_it_states(browser, server, clip):
    open_editor(browser, server, clip)
    for frame in sorted(TARGETS):
        assert_shows(browser, frame)
        browser.press(Keys.DOWN)
    for frame in range(98, 94, -1):
        browser.press(Keys.LEFT)
        assert_shows(browser, frame)
    browser.press(*[Keys.UP] * 5, " ")
    browser.until(lambda: browser.stated_frame() > 20)
    browser.execute_script("document.querySelector('video').pause()")
    browser.until_text("[name=play]", "Play")
    assert_shows(browser, browser.stated_frame())
    browser.until(lambda: browser.one("video").get_property("src").endswith("proxy.mp4" if clip in COPIED else "video"))
    assert_shows(browser, browser.stated_frame())


@pytest.mark.parametrize("clip", VIDEOS)
def test_the_report_shows_the_frame_that_it_states(browser, counted, clip):
    card = open_card(browser, counted, clip)
    first = int(np.searchsorted(VIDEOS[clip][1] - VIDEOS[clip][1][0], STARTS.get(clip, 0)))
    assert_shows(browser, first, card)
    for frame in sorted(TARGETS):
        browser.one(f"{card} [name=next]").click()
        assert_shows(browser, frame, card)
    for frame in (98, 97, 96):
        browser.one(f"{card} [name=back]").click()
        assert_shows(browser, frame, card)
    assert (counted.path / "results/clips" / clip / "light_copy.mp4").exists() == (clip in COPIED)


def test_many_clips_begin_with_their_summary_and_compare_no_systems_without_annotations(browser, counted):
    browser.get((counted.path / "results/report.html").as_uri())
    assert [section.get_attribute("id") for section in browser.all("section")][:2] == ["summary", "clips"]
    figures = {each.text.split("\n")[0]: each.text.split("\n")[1] for each in browser.all("#summary dl div")}
    assert figures["clips"] == str(len(VIDEOS)) and not browser.all(".clip[open], .comparison, #accuracy")


def test_an_overlay_that_starts_between_frames_shows_the_stated_frame(browser, counted):
    """Firefox moves a file's first frame to 0, so the overlay's must lie there."""
    browser.get((counted.path / "results/clips/29.97/overlay.mp4").as_uri())
    seek = """const [time, done] = arguments, video = document.querySelector("video");
        Object.assign(video, { controls: false, currentTime: time, onseeked: () => done() }).pause();"""
    browser.until(lambda: browser.one("video").get_property("readyState") > 1)
    for row in (40, 1, 92):
        browser.execute_async_script(seek, (row + 0.5) / 29.97)
        assert burnt_frame(browser) == 7 + row


@pytest.fixture(scope="module")
def shared(new_study, encode):
    """The folder to send, of two rallies in three pieces: frames 15 to 59, and 135 to 169."""
    study = new_study()
    study.write("marks.csv", "frame,label\n30,hit\n40,hit\n100,bounce\n150,hit\n")
    encode(study.path / "a.mp4", ((frame / 10, bars(frame)) for frame in range(200)), rate=10, **REORDERED)
    study.sheet("clips", {"clip": "a", "video": "a.mp4", "court": "none", "start": 0.55})
    study.sheet("predictions", {"system": "marks", "clip": "a", "path": "marks.csv"})
    study.config(events={"systems": [], "poses": False}, video={"piece_s": 7})
    study.run("share")
    return study.path / "results/share"


def test_the_shared_report_has_the_rallies_alone_and_states_their_frames(browser, shared):
    browser.get((shared / "report.html").as_uri())
    browser.stated_frame()
    browser.one("[name=drawing]").click()
    assert_shows(browser, 15)
    assert browser.one("video").get_property("duration") == pytest.approx(8, abs=0.01)
    for frame in (30, 40, 135):
        browser.one("[name=next]").click()
        assert_shows(browser, frame)
    assert browser.one(".remark").text.startswith("Frame 100 lies outside the rallies")
    for name, frame in (("back", 59), ("back", 58), ("forward", 59), ("forward", 135), ("next", 150), ("back", 149)):
        browser.one(f"[name={name}]").click()
        assert_shows(browser, frame)
    browser.one(".timeline").send_keys(Keys.LEFT * 16, " ")
    browser.until(lambda: browser.stated_frame() > 135)
    browser.one("[name=play]").click()
    browser.until_text("[name=play]", "Play")
    assert_shows(browser, browser.stated_frame())


def hurry_through(browser, within=""):
    """Runs of steps as from a held key: each is asked for the moment that the one before has arrived."""
    script = """
        const [figure, name, steps, done] = arguments;
        const arrival = (resolve) => figure.querySelector("video").addEventListener("seeked", resolve, { once: true });
        (async () => {
          for (let step = 0; step < steps; step++) {
            figure.querySelector(`[name=${name}]`).click();
            await new Promise(arrival);
          }
        })().then(done);"""
    frame = browser.stated_frame(within)
    for name, steps in [("forward", 5), ("back", 4)] * 6:
        browser.execute_async_script(script, browser.one(f"{within} .video"), name, steps)
        frame += steps if name == "forward" else -steps
        assert_shows(browser, frame, within)


def test_the_editor_shows_the_last_of_quick_steps(browser, server):
    open_editor(browser, server, "25")
    hurry_through(browser)


def test_the_report_shows_the_last_of_quick_steps(browser, counted):
    hurry_through(browser, open_card(browser, counted, "25"))


def test_the_picture_moves_on_when_a_stopped_video_is_played(browser, server):
    open_editor(browser, server, "25")
    stopped = browser.stated_frame()
    browser.execute_script("Object.assign(document.querySelector('video'), {loop: true}).play()")
    browser.until(lambda: browser.stated_frame() > stopped)
    browser.until(lambda: burnt_frame(browser) > stopped)
