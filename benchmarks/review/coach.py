"""A script in place of a coach who takes a set's review to its true score."""

from dataclasses import dataclass
from typing import Any

from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from benchmarks.points.hawkeye import RecordedPoint
from benchmarks.points.replay import PlayedPoint
from benchmarks.review.browser import press

IS_THROUGH = "document.querySelector('video').pause(); return notices.innerText.includes('Update results')"
"""JavaScript that stops the video, and tells whether the review has reached its end."""
READ_PLAYS = """import("/static/server.js").then(async ({ask, askMatch}) =>
  arguments[0]((await askMatch((await ask("annotations")).annotations)).plays))"""
"""JavaScript that gives the match's points as the review shows them."""

Play = dict[str, Any]
"""A point as the review shows it."""


@dataclass
class Coach:
    """Somebody who knows who won each point that they watch, and where the players stand."""

    browser: webdriver.Chrome
    played: list[PlayedPoint]
    keys: int = 0
    """The keys that have corrected something so far. Those that go on or ahead stand for watching."""
    watched_s: float = 0.0
    """The seconds of video that have been watched so far."""

    def review(self) -> None:
        """Check the doubtful points, and then all in order for as long as any is wrong, twice at most."""
        self.go_through(notices_gaps=False)
        for _ in range(2):
            if self.right() == len(self.played) == len(self.plays):
                return
            self.keys += 1  # The notice's button, or the first row of the list.
            self.browser.execute_script("notices.replaceChildren(); document.querySelector('.plays button').click()")
            self.browser.execute_script("document.querySelector('[name=doubtful][aria-pressed=true]')?.click()")
            self.go_through(notices_gaps=True)

    def correct(self, key: str) -> None:
        self.keys += 1
        press(self.browser, key)

    @property
    def time(self) -> float:
        return self.browser.execute_script("const v = document.querySelector('video'); v.pause(); return v.currentTime")

    @property
    def plays(self) -> list[Play]:
        return self.browser.execute_async_script(READ_PLAYS)

    @property
    def play(self) -> Play | None:
        """The point that is shown."""
        name = self.browser.execute_script("return point.querySelector('span').innerText").partition(" · ")[0]
        return next((play for play in self.plays if play["name"] == name), None)

    def near(self, point: PlayedPoint) -> int:
        """The team that is at the near end in a point."""
        first = self.played[0].recorded
        return int((point.recorded.server_side == first.server_side) != (point.recorded.server == first.server))

    def within(self, play: Play) -> list[PlayedPoint]:
        """The true points that a shown one overlaps."""
        return [point for point in self.played if play["start"] - 1 <= point.end and point.hits[0] <= play["end"] + 1]

    def give(self, point: PlayedPoint) -> None:
        """Give the shown point to its true winner."""
        winner = (play := self.play)["near"] ^ (point.recorded.winner_end == "far")
        if play.get("winner") != winner:
            self.correct("12"[winner])

    def add(self, point: PlayedPoint) -> None:
        """Go to the end of a point that was missed, and add it."""
        while (ahead := point.end + 0.5 - self.time) > 1.5 or ahead < -1.5:
            press(self.browser, "k" if ahead > 0 else "j")
        self.correct("a")
        self.give(point)

    def check_point(self, notices_gaps: bool) -> None:
        """Watch the shown point. Remove it, add one that was missed, or correct its winner and the players' ends."""
        play, plays, now = self.play, self.plays, self.time
        self.watched_s += sum(max(end - max(start, now), 0) for start, end in play["stretches"])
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
        """Check each point that the review offers. `notices_gaps` finds a missed point without the page's hint."""
        while not self.browser.execute_script(IS_THROUGH):
            if self.play:
                self.check_point(notices_gaps)
            press(self.browser, Keys.DOWN)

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


def _call(point: RecordedPoint) -> list[str]:
    """The score before a point as it is called, the server's first."""
    if point.game == 13:
        return list(map(str, point.score))
    if min(point.score) >= 3:
        return ["AD" if own > other else "40" for own, other in (point.score, point.score[::-1])]
    return [("0", "15", "30", "40")[own] for own in point.score]
