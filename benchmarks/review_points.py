"""The keys that take replayed sets to their recorded scores, and how the pages bear three hours. It drives Chromium."""

import argparse
import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from points_replay import PlayedPoint
from review_browser import cpu_seconds, open_browser, open_page, press, seconds_until, served
from review_match import MATCH, make_match
from review_pages import time_pages
from review_set import SET, make_set, replay_set
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

SETS = ((6, 3, "3 m"), (9, 2, "11 m"), (1, 3, "1.6 m"))
"""The match, the set and the camera: the three singles sets of 60 points. No constant was chosen on those matches."""
CORRECTIONS = 15
IS_SETTLED = "editor.ariaBusy !== 'true' && saving.innerText === 'All saved'"
IS_THROUGH = "document.querySelector('video').pause(); return notices.innerText.includes('Update results')"
READ_PLAYS = """import("/static/server.js").then(async ({ask, askMatch}) =>
  arguments[0]((await askMatch((await ask("annotations")).annotations)).plays))"""
TIME_A_CORRECTION = """document.getElementById("said").textContent = "";
const [done] = arguments, start = performance.now();
new MutationObserver((_, observer) => {
  if (!document.getElementById("said").textContent) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
}).observe(document.getElementById("said"), {childList: true});
document.querySelector(".winners [aria-pressed=false]").click();"""


@dataclass
class Coach:
    """Knows who won each point that they watch, and where the players stand. Going on or ahead stands for watching."""

    browser: webdriver.Chrome
    played: list[PlayedPoint]
    keys: str = ""
    watched: int = 0
    seconds: float = 0.0

    def watch(self, key: str) -> None:
        seconds_until(self.browser, lambda: press(self.browser, key), IS_SETTLED)

    def correct(self, key: str) -> None:
        self.keys += key
        self.watch(key)

    @property
    def time(self) -> float:
        return self.browser.execute_script("const v = document.querySelector('video'); v.pause(); return v.currentTime")

    @property
    def plays(self) -> list[dict]:
        return self.browser.execute_async_script(READ_PLAYS)

    @property
    def play(self) -> dict | None:
        name = self.browser.execute_script("return point.querySelector('span').innerText").partition(" · ")[0]
        return next((play for play in self.plays if play["name"] == name), None)

    def near(self, point: PlayedPoint) -> int:
        """The team at the near end."""
        first = self.played[0].recorded
        return int((point.recorded.server_side == first.server_side) != (point.recorded.server == first.server))

    def within(self, play: dict) -> list[PlayedPoint]:
        return [point for point in self.played if play["start"] - 1 <= point.end and point.hits[0] <= play["end"] + 1]

    def give(self, point: PlayedPoint) -> None:
        winner = (play := self.play)["near"] ^ (point.recorded.winner_end == "far")
        if play.get("winner") != winner:
            self.correct("12"[winner])

    def add(self, point: PlayedPoint) -> None:
        while (ahead := point.end + 0.5 - self.time) > 1.5 or ahead < -1.5:
            self.watch("k" if ahead > 0 else "j")
        self.correct("a")
        self.give(point)

    def check_point(self, notices_gaps: bool) -> None:
        play, plays, self.watched = self.play, self.plays, self.watched + 1
        now = self.time
        self.seconds += sum(max(end - max(start, now), 0) for start, end in play["stretches"])
        if not (shown := self.within(play)):
            return self.correct("x")
        earlier = [other for other in plays if other["start"] < play["start"]]
        found = {point.start for other in earlier for point in self.within(other)}
        since = earlier[-1]["end"] if earlier else 0
        missed = [p for p in self.played if since < p.end < shown[0].start and p.start not in found]
        if missed and (notices_gaps or play.get("followsGap")):
            self.correct("w")
            return self.add(missed[0])
        if len(shown) > 1:
            return self.add(shown[0])
        self.give(shown[0])
        if earlier and (before := self.within(earlier[-1])):
            plays, play = self.plays, self.play
            last = next((other for other in reversed(plays) if other["start"] < play["start"]), play)
            if (last["near"] != play["near"]) != (self.near(before[-1]) != self.near(shown[0])):
                self.correct("c")
        return None

    def go_through(self, notices_gaps: bool) -> None:
        while not self.browser.execute_script(IS_THROUGH):
            if self.play:
                self.check_point(notices_gaps)
            self.watch(Keys.DOWN)

    def right(self) -> int:
        """How many of the recorded points stand alone, with their winner, their game and their score."""
        right = 0
        for play in self.plays:
            if len(shown := self.within(play)) == 1 and "before" in play:
                point, server = shown[0].recorded, play["server"]
                called = [play["before"]["points"][team] for team in (server, 1 - server)]
                winner = self.near(shown[0]) ^ (point.winner_end == "far")
                right += (play.get("winner"), play["game"], called) == (winner, point.game, _call(point))
        return right


def _call(point) -> list[str]:
    if point.game == 13:
        return list(map(str, point.score))
    if min(point.score) >= 3:
        return ["AD" if own > other else "40" for own, other in (point.score, point.score[::-1])]
    return [("0", "15", "30", "40")[own] for own in point.score]


def review_set(browser: webdriver.Chrome, study: Path, played: list[PlayedPoint]) -> str:
    shutil.rmtree(study / "annotations", ignore_errors=True)
    with served(browser, study) as address:
        open_page(browser, f"{address}clips/{SET}/points")
        coach = Coach(browser, played)
        said = f"{coach.right()} of {len(played)} points right at first"
        for order in ("the doubtful ones", "all in order", "all in order again"):
            if order != "the doubtful ones":
                coach.keys += "!"  # The notice's button, or the first row of the list.
                browser.execute_script("notices.replaceChildren(); document.querySelector('.plays button').click()")
                browser.execute_script("document.querySelector('[name=doubtful][aria-pressed=true]')?.click()")
            coach.go_through(notices_gaps=order != "the doubtful ones")
            said += f"; {coach.right()} after {order}, "
            said += f"with {coach.watched} watched in {coach.seconds:.0f} s, and the keys {coach.keys}"
            if coach.right() == len(played) == len(coach.plays):
                break
        browser.get("about:blank")
    return f"{len(coach.keys)} keys. {said}"


def time_corrections(browser: webdriver.Chrome, study: Path) -> str:
    shutil.rmtree(study / "annotations", ignore_errors=True)
    with served(browser, study) as address:
        opening, seconds, work = open_page(browser, f"{address}clips/{MATCH}/points"), [], []
        points = len(browser.execute_async_script(READ_PLAYS))
        for _ in range(CORRECTIONS):
            before = cpu_seconds()
            seconds.append(browser.execute_async_script(TIME_A_CORRECTION) / 1000)
            work.append(cpu_seconds() - before)
            seconds_until(browser, lambda: press(browser, Keys.DOWN, " "), IS_SETTLED)
            seconds_until(browser, lambda: None, "document.querySelector('.video[aria-busy=false]')")
        browser.get("about:blank")
    shutil.rmtree(study / "annotations")
    return (
        f"{points} points: the review is usable after {opening:.2f} s; "
        f"a correction shows in every score after {median(seconds):.3f} s, at most {max(seconds):.3f}, "
        f"and takes {median(work):.2f} CPU-s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the studies, which are reused")
    folder = parser.parse_args().folder.resolve()
    with open_browser() as browser:
        for number, (match, set_number, view) in enumerate(SETS):
            replay = replay_set(match, set_number, view, seed=1 + number)
            shutil.rmtree(folder / f"set{number}/annotations", ignore_errors=True)
            study = make_set(replay, view, folder / f"set{number}")
            print(f"From {view}: {review_set(browser, study, replay.points)}", flush=True)
        study = make_match(folder / "set0", folder / "match")
        print(time_corrections(browser, study), flush=True)
        time_pages(browser, study, MATCH)


if __name__ == "__main__":
    main()
