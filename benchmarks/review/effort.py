"""What a review costs a person in keys, and the machine in CPU time."""

from statistics import median

from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from benchmarks.cells import range_of, share
from benchmarks.registry import Folders, Rows, table
from benchmarks.review.annotator import annotate
from benchmarks.review.browser import IS_READY, cpu_seconds_so_far, open_browser, open_page, press, served, wait_until
from benchmarks.review.coach import READ_PLAYS, Coach
from benchmarks.review.studies import CLIP, SETS, long_study, set_study
from benchmarks.studies import new_study, run_study
from rallyflow.files import read_json
from rallyflow.sheets.rows import own_annotations

ANNOTATED = "court_practice_melbourne_360p"
"""The court-level video whose events are corrected."""
CORRECTIONS = 15
"""The number of corrections that are timed."""
CORRECT_A_WINNER = """document.getElementById("said").textContent = "";
const [done] = arguments;
new MutationObserver((_, observer) => {
  if (!document.getElementById("said").textContent) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(done));
}).observe(document.getElementById("said"), {childList: true});
document.querySelector(".winners [aria-pressed=false]").click();"""
"""JavaScript that gives the shown point to the other player, and returns when every later score is painted."""


@table(cpu_minutes=6, only_when_named=True)
def keys(folders: Folders) -> Rows:
    """The keys that take replayed sets to their scores, and a clip's events to their labels."""
    yield "", "keys", "then right", "seconds watched"
    with open_browser() as browser:
        for index, (*_, view) in enumerate(SETS):
            study, points = set_study(folders, index)
            with served(browser, study) as address:
                open_page(browser, f"{address}clips/{CLIP}/points")
                (coach := Coach(browser, points)).review()
                yield (
                    f"a set from {view}",
                    coach.keys,
                    f"{coach.right()} of {len(points)} points",
                    f"{coach.watched_s:.0f}",
                )
        row = {"clip": CLIP, "video": folders.data / f"footage/{ANNOTATED}.mp4"}
        run_study(study := new_study(folders.work / "annotated", clips=[row]))
        with served(browser, study) as address:
            open_page(browser, f"{address}clips/{CLIP}/")
            labels = read_json(folders.data / f"court_level/{ANNOTATED}.json")["events"]
            pressed, is_reached = annotate(browser, study / own_annotations(CLIP), labels)
        yield "a real clip's frames, strokes and tags", pressed, f"{share(is_reached)} events", ""


@table(cpu_minutes=4, only_when_named=True)
def cost(folders: Folders) -> Rows:
    """The pages' CPU time for a match of three hours."""
    study = long_study(folders)
    with open_browser() as browser, served(browser, study) as address:
        pages = (study / "results/report.html").as_uri(), f"{address}clips/{CLIP}/", f"{address}clips/{CLIP}/points"
        open_page(browser, pages[0])  # The browser's own start is not the page's.
        opening = [open_page(browser, page) for page in pages]
        points = len(browser.execute_async_script(READ_PLAYS))
        correcting = median(_correct_next(browser) for _ in range(CORRECTIONS))
    yield "CPU-s", "until a page is usable", "until a correction reaches every score"
    yield f"3 hours, {points} points", range_of(opening, ".1f"), f"{correcting:.2f}"


def _correct_next(browser: webdriver.Chrome) -> float:
    """Change the shown point's winner, and go on to the next point. Gives the change's CPU seconds."""
    started = cpu_seconds_so_far()
    browser.execute_async_script(CORRECT_A_WINNER)
    seconds = cpu_seconds_so_far() - started
    press(browser, Keys.DOWN, " ")
    wait_until(browser, IS_READY)
    return seconds
