"""What correcting a clip's events costs in the editor, and how quickly it and the report step. It drives Chromium."""

import argparse
import json
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from review_browser import RALLYFLOW, open_browser, open_page, press, seconds_until, served
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from rallyflow.sheets.rows import own_annotations
from rallyflow.tables import write_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CLIP = "court_practice_melbourne_360p"
LARGE = "court_indoor_montage_silent"
"""The clip in which a seek costs most, so that the editor makes a copy: 1080p at 60 fps, key frames 4 s apart."""
STROKE_KEYS = {"forehand": "1", "backhand": "2", "serve": "3", "smash": "4", "volley": "5"}
SAME_EVENT_FRAMES = 4
STEPS = 15
HAS_COURT = """[document.querySelector(".overlay")].some((canvas) => 2 * canvas.width <
  new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer)
    .filter(Boolean).length)"""
"""Whether more is drawn than an event's ring."""
TIME_A_STEP = """const [target, key, done] = arguments, video = document.querySelector(".video");
const start = performance.now();
new MutationObserver((_, observer) => {
  if (video.ariaBusy === "false") observer.disconnect(), requestAnimationFrame(() => done(performance.now() - start));
}).observe(video, {attributeFilter: ["aria-busy"]});
document.querySelector(target).dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));"""


def time_step(browser: webdriver.Chrome) -> float:
    """Seconds from the key until the next event's frame is painted."""
    return browser.execute_async_script(TIME_A_STEP, ".timeline", "ArrowDown") / 1000


def keys_to_reach(offered: list[dict], labels: list[dict], tags: list[str]) -> list[str]:
    """The keys that turn the offered events, one by one, into the labels with their frames, strokes and tags."""

    def describe(label: dict, event: dict) -> list[str]:
        stroke = STROKE_KEYS[label["stroke"]] if label["stroke"] not in (None, event.get("stroke")) else ""
        return [*stroke, *"t" * (tags.index(label["tag"]) + 1 if label["tag"] else 0)]

    keys, wanted = [], list(labels)
    for event in offered:
        near = [label for label in wanted if abs(label["frame"] - event["frame"]) <= SAME_EVENT_FRAMES]
        label = min(near, key=lambda label: abs(label["frame"] - event["frame"]), default=None)
        missed = [each for each in wanted if each["frame"] < (label or event)["frame"]]
        wanted, frame = [each for each in wanted if each is not label and each not in missed], event["frame"]
        for each in reversed(missed):
            fives = round((frame - each["frame"]) / 5)
            rest, frame = frame - each["frame"] - 5 * fives, each["frame"]
            keys += [*"q" * fives, *(Keys.LEFT if rest > 0 else Keys.RIGHT) * abs(rest), each["label"].lower()]
            keys += describe(each, {})
        keys += [Keys.ENTER] * bool(missed)
        if label:
            late = label["frame"] - event["frame"]
            keys += [*"k" * (label["label"] != event["label"]), *("." if late > 0 else ",") * abs(late)]
        keys += [*describe(label, event), Keys.ENTER] if label else ["x"]
    return keys


def reach_labels(browser: webdriver.Chrome, address: str, file: Path, labels: list[dict]) -> str:
    browser.get("about:blank")
    file.unlink(missing_ok=True)
    open_page(browser, address)
    facts = browser.execute_async_script("fetch('facts').then((answer) => answer.json()).then(arguments[0])")
    keys = keys_to_reach(facts["systems"][0]["events"], labels, facts["tags"])
    seconds_until(browser, lambda: press(browser, *keys), "saving.innerText === 'All saved'")
    reached = sum(
        all(label[key] == ours.get(key) for key in ("frame", "label", "tag"))
        and label["stroke"] in (None, ours.get("stroke"))
        for ours, label in zip(json.loads(file.read_text())["events"], labels, strict=True)
    )
    return f"{len(keys)} keys reach {reached} of {len(labels)} labels: {len(keys) / len(labels):.2f} for each"


def correct_clip(browser: webdriver.Chrome, study: Path) -> None:
    labels = json.loads((DATA / "court_level" / f"{CLIP}.json").read_text())["events"]
    with served(browser, study) as address:
        for name, wanted in (("in play", [each for each in labels if each["tag"] != "dead"]), ("all", labels)):
            print(
                name, reach_labels(browser, f"{address}clips/{CLIP}/", study / own_annotations(CLIP), wanted), sep=": "
            )
        idle = timed([*RALLYFLOW, "run", study, "events", "--dry-run"])
        for run in range(1, 4):
            press(browser, *(",", ".")[run % 2])
            scores = seconds_until(browser, lambda: press(browser, "u"), f"scores.dataset.run == {run}")
            rest = seconds_until(browser, lambda: None, "running.innerText === 'Results are up to date'")
            print(f"scores after {scores:.1f} s ({scores / idle:.1f} dry runs), the report after {scores + rest:.1f} s")


def time_pages(browser: webdriver.Chrome, study: Path, clip: str) -> None:
    """Print how long the editor and the report take to open and to step."""
    with served(browser, study) as address:
        pages = {"editor": f"{address}clips/{clip}/", "report": (study / "results/report.html").as_uri()}
        for page, url in pages.items():
            opening = open_page(browser, url)
            if page == "editor" and clip == LARGE:
                own = [time_step(browser) for _ in range(STEPS)]
                copying = seconds_until(browser, lambda: None, "document.querySelector('video').src.includes('proxy')")
                print(f"{clip}: a step in its own file takes {median(own):.3f} s; the copy came {copying:.0f} s later")
                opening = open_page(browser, url)
            drawn = opening + seconds_until(browser, lambda: None, HAS_COURT) if clip != LARGE else None
            steps = [time_step(browser) for _ in range(STEPS)]
            print(
                f"{clip}, {page}: usable after {opening:.2f} s; "
                f"a step takes {median(steps):.3f} s, at most {max(steps):.3f}"
                + (f"; drawn after {drawn:.2f} s" if drawn else "")
            )


def timed(command: list[str | Path]) -> float:
    started = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - started


def run_study(study: Path, row: dict[str, object], predictions: Path | None = None) -> Path:
    (study / "config").mkdir(parents=True, exist_ok=True)
    write_table(study / "config/clips.tsv", list(row), [row])
    if predictions:
        row = {"system": "labels", "clip": row["clip"], "path": predictions}
        write_table(study / "config/predictions.tsv", list(row), [row])
        (study / "config/config.yaml").write_text("events: {systems: [], poses: false}")
    for folder in ("annotations", "proxies"):
        shutil.rmtree(study / folder, ignore_errors=True)
    timed([*RALLYFLOW, "run", study])
    return study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the studies, which are reused")
    folder = parser.parse_args().folder.resolve()
    short = run_study(folder / "short", {"clip": CLIP, "video": DATA / "footage" / f"{CLIP}.mp4"})
    row = {"clip": LARGE, "video": DATA / "footage" / f"{LARGE}.mp4", "court": "none"}
    large = run_study(folder / "large", row, DATA / "court_level" / f"{LARGE}.json")
    with open_browser() as browser:
        open_page(browser, (short / "results/report.html").as_uri())  # The browser's own start is not the page's.
        for study, clip in ((short, CLIP), (large, LARGE)):
            time_pages(browser, study, clip)
        correct_clip(browser, short)


if __name__ == "__main__":
    main()
