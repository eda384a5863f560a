"""Recorded points flown again, with dead time between them, as the ball's track in a camera.

Hawk-Eye's files have places and no times. A flight through a shot's hit, net and landing gives them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchmarks.points.hawkeye import Contact, RecordedPoint
from benchmarks.points.style import Style
from benchmarks.viewpoints import CAMERAS, SIZE
from rallyflow.ball.track import BallTrack
from rallyflow.court.calibration import CORNERS
from rallyflow.events.flight.arcs import Arcs
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.flight import aim, launch
from rallyflow.tennis import BALL_RADIUS, GRAVITY

LOST = {"11 m": 0.1, "3 m": 0.1, "1.6 m": 1 / 3}
"""The share of the frames in which each camera loses the ball."""
FENCE = 18.0
"""Metres from the net to the fence behind each baseline."""
SAMPLES = 60
"""The number of places at which each arc is kept."""


class PlayedPoint(NamedTuple):
    """A recorded point, and when the replay plays it."""

    recorded: RecordedPoint
    start: float
    """The time of the first serve, in seconds."""
    end: float
    """The time of the last contact in play, in seconds."""
    hits: list[float]
    """The times of the strokes from the last serve on, in seconds."""


@dataclass(frozen=True)
class Replay:
    """A replay's ball track, the pixels of its court's corners, and its true points."""

    track: BallTrack
    corners: np.ndarray
    points: list[PlayedPoint]


def replay(points: Sequence[RecordedPoint], view: str, seed: int, style: Style | None = None) -> Replay:
    """The track of these points in one of CAMERAS. A point that was not tracked leaves only its pause."""
    rng = np.random.default_rng(seed)
    play = _Play(rng, style or Style.draw(rng))
    if play.style.warm_up:
        play.warm_up([point for point in points if point.serves])
    played, ends = [], None
    for point in points:
        now = (point.server_side > 0) == (point.server == points[0].server) if point.serves else ends
        play.wait(play.style.pause_s, play.style.changeover_s * (ends is not None and now != ends))
        ends = now
        if point.serves:
            played.append(play.point(point))
    return Replay(play.film(CAMERAS[view], LOST[view]), CAMERAS[view].project(CORNERS), played)


class _Play:
    """The ball's path, one arc after the other."""

    def __init__(self, rng: np.random.Generator, style: Style) -> None:
        self.rng, self.style = rng, style
        self.time = 0.0
        self.arcs: list[np.ndarray] = []
        """The ball's arcs, each (SAMPLES, 4) of time, x, y and z."""
        self.hits: list[float] = []

    def wait(self, median: float, more: float = 0.0) -> None:
        self.time += median * self.rng.lognormal(0, 0.25) + more

    def warm_up(self, points: Sequence[RecordedPoint]) -> None:
        """Rallies that are fed by hand, and then some serves by each player from each side."""
        for point in [point for point in points if len(point.serves[-1]) > 8][:5]:
            self.rally(point.serves[-1][2:])
            self.wait(3)
        serves = [point.serves[-1][:2] for point in points if point.serves[-1][1].kind == "bounce"]
        for serve in sorted(serves[:16], key=lambda serve: tuple(np.sign(serve[0].place[1::-1]))):
            self.serve(serve, dribbles=0)
            self.wait(3)
        self.wait(self.style.pause_s)

    def point(self, point: RecordedPoint) -> PlayedPoint:
        """Play a point with its faults, and now and then a spare ball or a let before it."""
        serves = list(point.serves)
        if self.rng.random() < self.style.knocked_back:
            self.knock_back(-point.server_side)
        if self.rng.random() < self.style.lets and serves[-1][1].kind == "bounce" and len(serves[-1]) > 2:
            hit, bounce = serves[-1][:2]
            cord = np.array([0.35 * hit.place[0] + 0.65 * bounce.place[0], 0, 0.99])
            serves.insert(-1, [hit, Contact("net", cord), Contact("bounce", bounce.place * (1, 0.8, 1))])
        starts = []
        for contacts in serves:
            if starts:
                self.wait(self.style.second_serve_s)
            is_error = contacts is not serves[-1] or (
                (contacts[-2].place[1] > 0) != (point.winner_end == "far") and contacts[-2].kind == "hit"
            )
            hits, end = self.serve(contacts, self.style.dribbles, is_error)
            starts.append(hits[0])
        return PlayedPoint(point, starts[0], end, hits)

    def serve(self, contacts: Sequence[Contact], dribbles: int, is_error: bool = False) -> tuple[list[float], float]:
        """Dribble, toss, and play the `rally`."""
        hit = contacts[0].place
        hand = np.array([hit[0] - 0.1 * np.sign(hit[1]), hit[1] + 0.4 * np.sign(hit[1]), 1.0])
        for _ in range(dribbles):
            self.fly(hand, hand * (1, 1, BALL_RADIUS), 0.25)
            self.fly(hand * (1, 1, BALL_RADIUS), hand, 0.35)
            self.time += 0.15
        self.time += self.rng.uniform(0.5, 1.5) * bool(dribbles)
        if toss_s := self.style.toss_s:
            self.fly(hand + np.array([0, 0, 0.6]), hit, toss_s)
        return self.rally(contacts, is_error)

    def knock_back(self, side: int) -> None:
        """Hit a spare ball from this side to the other."""
        uniform = self.rng.uniform
        hit = np.array([uniform(-4, 4), side * uniform(7, 15), uniform(0.6, 1.3)])
        landing = np.array([uniform(-4, 4), -side * uniform(3, 12), BALL_RADIUS])
        self.rally([Contact("hit", hit), Contact("bounce", landing, uniform(1.5, 4))])
        self.wait(self.style.pause_s / 4)

    def rally(self, contacts: Sequence[Contact], is_error: bool = False) -> tuple[list[float], float]:
        """Fly through the contacts and let the ball die. Gives the times of the hits, and that of the last contact."""
        hits, velocity = [], np.zeros(3)
        for first, second in pairwise(contacts):
            if first.kind == "hit":
                hits.append(self.time)
                velocity = self.stroke(first, second)
            else:
                velocity = self.fly(first.place, second.place, self.rebound_s(first, second, velocity))
        self.hits += hits
        end, place = self.time, contacts[-1].place
        velocity = velocity * (0.7, 0.7, -0.75)
        if is_error and contacts[-2].kind == "hit" and abs(place[1]) > 4 and self.rng.random() < self.style.played_out:
            place, velocity = self.play_dead_ball(place, velocity)
        self.die(place, velocity)
        return hits, end

    def play_dead_ball(self, place: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Hit back a ball that was out. Gives its landing, and its velocity after that."""
        uniform, side = self.rng.uniform, np.sign(place[1])
        seconds = min(max(abs(place[1]) + 2, 12.5) - abs(place[1]), 6) / max(abs(velocity[1]), 6)
        hit = np.append(place[:2] + seconds * velocity[:2], uniform(0.7, 1.3))
        self.fly(place, hit, seconds)
        landing = np.array([uniform(-4, 4), -side * uniform(3, 12), BALL_RADIUS])
        velocity = self.stroke(Contact("hit", hit), Contact("bounce", landing, uniform(1.2, 3)))
        return landing, velocity * (0.7, 0.7, -0.75)

    def die(self, place: np.ndarray, velocity: np.ndarray) -> None:
        """Let the ball bounce on, off the ground and the fence, for as long as it is followed."""
        stop = self.time + self.style.tail_s
        while self.time < stop and velocity[2] > 0.5:
            flight = launch(self.time, place, velocity)
            fence = flight.crossing(np.sign(velocity[1]) * FENCE) if abs(place[1]) < FENCE - 0.01 else np.inf
            times = np.linspace(self.time, min(flight.landing(), fence, stop), SAMPLES)
            self.arcs.append(np.column_stack([times, flight.position(times)]))
            self.time, place, velocity = times[-1], self.arcs[-1][-1, 1:], flight.velocity_at(times[-1])
            velocity = velocity * (0.2, -0.15, 0) + (0, 0, 0.6) if self.time == fence else velocity * (0.8, 0.8, -0.7)

    def rebound_s(self, first: Contact, second: Contact, velocity: np.ndarray) -> float:
        """The seconds from a bounce or the net to the next contact, for a ball that arrived at this velocity."""
        distance = np.hypot(*(second.place - first.place)[:2])
        if first.kind == "net":
            return max(0.45, min(distance / 12, 0.8))
        if self.style.pace is None and second.apex and second.apex > second.place[2] + 0.02:
            return np.sqrt(2 * second.apex / GRAVITY) + np.sqrt(2 * (second.apex - second.place[2]) / GRAVITY)
        speed = (self.style.pace or 0.68) * np.hypot(*velocity[:2]) * np.exp(-0.01 * distance)
        return float(np.clip(distance / max(speed, 1), 0.04, 1.6))

    def stroke(self, hit: Contact, end: Contact) -> np.ndarray:
        """Fly from the racket, in the time that takes the ball over the net at its recorded height."""
        distance, is_overhead = np.linalg.norm(end.place - hit.place), hit.place[2] > 2.3
        lift = self.rng.uniform(0, 0.12) if is_overhead else self.rng.uniform(-0.05, 0.25)
        if end.over is None:
            speed = self.rng.uniform(36, 48) if is_overhead else self.rng.uniform(0.9, 1.4) * (6 + distance)
            seconds = distance / speed
            if end.apex:
                seconds = max(
                    seconds, np.sqrt(2 / GRAVITY) * (np.sqrt(max(end.apex - hit.place[2], 0)) + end.apex**0.5)
                )
        else:
            fastest = 52 if is_overhead else 36
            tried = np.geomspace(distance / fastest, 3.4, 24)
            paths = self.paths(hit.place, end.place, tried, lift)
            heights = [np.interp(0, -np.sign(hit.place[1]) * path[:, 1], path[:, 2]) for path in paths]
            seconds = np.interp(end.over, np.maximum.accumulate(heights), tried)
        return self.fly(hit.place, end.place, seconds, lift)

    def paths(self, first: np.ndarray, last: np.ndarray, seconds: np.ndarray, lift: float) -> np.ndarray:
        """(flights, SAMPLES, 3) places at even times."""
        shares = np.linspace(0, 1, SAMPLES)
        if not self.style.has_lift:
            dips = 0.03 * lift * (np.linalg.norm(last - first) / seconds) ** 2
            return np.array(
                [aim(0, first, last, s, d).position(shares * s) for s, d in zip(seconds, dips, strict=True)]
            )
        ones = np.ones((len(seconds), 1))
        ends = np.append(0, first)[:, None, None] * ones, np.array([seconds[:, None], *(last[:, None, None] * ones)])
        arcs = Arcs.between(*ends, np.array([self.style.drag, lift, 0])[:, None, None] * ones)
        powers = shares[:, None] ** np.arange(len(arcs.coefficients))
        return np.einsum("sp,pcf->fsc", powers, arcs.coefficients[..., 0])

    def fly(self, first: np.ndarray, last: np.ndarray, seconds: float, lift: float = 0.0) -> np.ndarray:
        """Add an arc, and give the velocity with which it ends."""
        [path] = self.paths(first, last, np.array([seconds]), lift)
        self.arcs.append(np.column_stack([self.time + np.linspace(0, seconds, SAMPLES), path]))
        self.time += seconds
        return (path[-1] - path[-2]) * (SAMPLES - 1) / seconds

    def film(self, camera: Camera, lost: float) -> BallTrack:
        """The track of all the arcs in a camera that loses the ball in this share of the frames."""
        rng, style = self.rng, self.style
        time = np.arange(round((self.time + 3) * style.fps)) / style.fps
        ball = np.full((len(time), 3), np.nan)
        for arc in self.arcs:
            rows = slice(*time.searchsorted(arc[[0, -1], 0]))
            ball[rows] = np.column_stack([np.interp(time[rows], arc[:, 0], axis) for axis in arc.T[1:]])
        xy = camera.project(ball) + rng.normal(0, style.noise, (len(time), 2))
        is_stray = rng.random(len(time)) < style.strays
        xy[is_stray] += rng.normal(0, 80, (is_stray.sum(), 2))
        for hit in self.hits:
            if rng.random() < style.hidden_hits:
                xy[slice(*time.searchsorted([hit - rng.uniform(0, 0.25), hit + rng.uniform(0, 0.25)]))] = np.nan
        lengths = np.column_stack([rng.geometric(min(lost, 1 - lost) / style.gap_frames / (1 - lost), len(time))] * 2)
        lengths[:, 1] = rng.geometric(1 / style.gap_frames, len(time))
        is_lost = np.repeat(np.tile([False, True], len(time) // 2), lengths.ravel()[: len(time) // 2 * 2])
        xy[is_lost[: len(time)] | ~camera.sees(xy)] = np.nan
        return BallTrack(time, xy.round(2), np.isfinite(xy[:, 0]), style.fps, *SIZE)
