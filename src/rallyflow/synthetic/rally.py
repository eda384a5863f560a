"""Simulate a random tennis point on a full-sized court: toss, serve, strokes, and the dead ball after them.

Everything is in seconds, and in the court coordinates of `tennis`. The ranges of the random draws are those of real
play, from beginners' to professionals'.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from rallyflow.synthetic.flight import Flight, aim, bounce, launch
from rallyflow.tennis import BALL_RADIUS, HALF_LENGTH, NET_HEIGHT, SERVICE_LINE

PLAYERS = ("near", "far")
FENCE_M = 18.3
"""Metres from the net to the fence behind either baseline."""
DEAD_BOUNCES = 5
"""The number of further bounces that a simulated ball makes after a point has ended."""
REACH_M = 0.95
"""Metres to the side of a player at which the racket meets the ball."""
LEAD_IN_S = 0.3
"""Seconds at a simulated point's start for which the ball rests in the server's hand."""
MIN_STEP_S = 0.35
"""The least time in seconds between a simulated player's waypoints. One that is followed sooner is skipped."""
OVERHEAD_M = (2.3, 3.0)
"""The range of heights in metres at which a smash meets the ball."""
LOB_M = 4.0
"""The height in metres above which a ball is a lob, and may be smashed."""

Ending = Literal["winner", "net", "out"]


@dataclass(frozen=True)
class Contact:
    """A simulated ball's contact: a bounce ("B") or a hit ("H")."""

    time: float
    label: Literal["B", "H"]
    position: np.ndarray
    player: str | None = None
    tag: str | None = None
    """A simulated hit's or bounce's tag: "serve", "toss" for a bounce before the serve, "dead" after the point."""


@dataclass(frozen=True)
class Rally:
    """A simulated tennis point's ground truth: the ball's flights, its hits and bounces, and the players' paths."""

    flights: tuple[Flight, ...]
    contacts: tuple[Contact, ...]
    footsteps: tuple[np.ndarray, ...]
    """The near and the far simulated player's waypoints: rows of time in seconds, and x and y in metres."""
    duration: float

    def ball(self, times: np.ndarray) -> np.ndarray:
        """(times, 3) a simulated ball's position in metres. Before its first flight it is in the server's hand."""
        times = np.clip(times, self.flights[0].start, self.duration)
        index = np.searchsorted([flight.start for flight in self.flights], times, side="right") - 1
        positions = np.empty((len(times), 3))
        for number in np.unique(index):
            positions[index == number] = self.flights[number].position(times[index == number])
        positions[:, 2] = np.maximum(positions[:, 2], BALL_RADIUS)
        return positions

    def players(self, times: np.ndarray) -> np.ndarray:
        """(times, 2, 2) the court x and y in metres of the near and the far simulated player."""
        places = []
        for steps in self.footsteps:
            count = np.arange(len(steps))
            whole, part = np.divmod(np.interp(times, steps[:, 0], count), 1)
            eased = whole + part**2 * (3 - 2 * part)
            places.append(np.stack([np.interp(eased, count, steps[:, axis]) for axis in (1, 2)], axis=-1))
        return np.stack(places, axis=1)


def simulate_rally(
    seed: int | np.random.Generator,
    shots: int = 8,
    *,
    server: str = "near",
    ending: Ending = "winner",
    dribbles: int = 0,
    fed: bool = False,
    pace: float = 21.0,
    variety: float = 0.0,
) -> Rally:
    """Simulate a point of `shots` strokes, the serve included.

    `pace` is a drive's mean speed in m/s: 14 for beginners, 27 for professionals. `variety`, from 0 to 1, brings in
    lobs, smashes, drop shots, volleys, half-volleys and a chase of the last ball. The server first bounces the ball
    `dribbles` times. A `fed` point opens as in practice, with a stroke from the hand in place of a serve.
    """
    builder = _RallyBuilder(np.random.default_rng(seed), PLAYERS.index(server), pace, variety)
    time, place = builder.feed() if fed else builder.toss(dribbles)
    for shot in range(shots - 1):
        builder.strike(time, place, serve=shot == 0 and not fed)
        time, place = builder.receive(may_volley=shot > 0)
    builder.strike(time, place, serve=shots == 1 and not fed, ending=ending)
    duration = builder.let_ball_die()
    if ending != "net":
        builder.chase()
    return Rally(tuple(builder.flights), tuple(builder.contacts), builder.footsteps(), duration)


class _Stroke(NamedTuple):
    """A stroke that a simulated player attempts: its target, speed and spin."""

    target: np.ndarray
    """(3,) the court position in metres at which a simulated stroke is to land."""
    speed: float
    """The stroke's mean ball speed, in m/s."""
    dip: float
    """Topspin's downward acceleration in m/s^2; negative for slice."""


class _RallyBuilder:
    """Builds a simulated tennis point stroke by stroke: its ball flights, contacts and players' waypoints."""

    def __init__(self, rng: np.random.Generator, server: int, pace: float, variety: float) -> None:
        self.rng = rng
        self.hitter = server
        self.pace = pace
        self.variety = variety
        # The shares of its vertical and its horizontal speed that a ball keeps in a bounce on this court.
        self.restitution = rng.uniform(0.68, 0.85)
        self.grip = rng.uniform(0.6, 0.78)
        self.flights: list[Flight] = []
        self.contacts: list[Contact] = []
        self.steps: list[list[tuple[float, float, float]]] = [[], []]
        self.at_net = [False, False]

    @property
    def forward(self) -> int:
        """The direction along the court's y in which the current hitter plays: 1 from the near end, -1 from the far."""
        return 1 - 2 * self.hitter

    def toss(self, dribbles: int) -> tuple[float, np.ndarray]:
        """Simulate a server's bounces of the ball and the toss, and return the time and position of the serve's hit."""
        uniform = self.rng.uniform
        x = uniform(0.4, 2.0) * self.rng.choice([-1, 1])
        y = -self.forward * (HALF_LENGTH + 0.2)
        hand = np.array([x + 0.2, y + 0.35 * self.forward, uniform(0.8, 1.1)])
        time = LEAD_IN_S
        for _ in range(dribbles):
            self.flights.append(aim(time, hand, hand * (1, 1, 0), uniform(0.17, 0.28)))
            time = self.flights[-1].landing()
            back = uniform(0.3, 0.42)
            self.contacts.append(Contact(time, "B", self.flights[-1].position(time), tag="toss"))
            self.flights.append(aim(time, self.contacts[-1].position, hand, back))
            self.flights.append(_carry(time + back, hand, hand, 1.0))
            time += back + uniform(0.05, 0.3)
        release = np.array([*hand[:2], uniform(1.6, 1.9)])
        lift = uniform(0.4, 0.9)
        place = np.array([x + uniform(-0.2, 0.4), y + 0.6 * self.forward, uniform(2.5, 3)])
        rise = uniform(0.65, 1.05)
        self.flights += [_carry(time, hand, release, lift), aim(time + lift, release, place, rise)]
        self.steps[self.hitter].append((0.0, x, y))
        self.steps[1 - self.hitter].append((time + lift + rise, -math.copysign(3.0, x), -y * uniform(1, 1.15)))
        return time + lift + rise, place

    def feed(self) -> tuple[float, np.ndarray]:
        """Simulate a practice feed from the hand, in the back of the court, and return the hit's time and position."""
        uniform = self.rng.uniform
        x = uniform(-3.5, 3.5)
        y = -self.forward * uniform(6, HALF_LENGTH + 1)
        hand = np.array([x, y, uniform(1, 1.5)])
        airborne = uniform(0.3, 1.2)
        place = np.array([x + uniform(-0.3, 0.3), y + 0.3 * self.forward, uniform(0.7, 2.4 if airborne > 0.7 else 1.1)])
        self.flights.append(aim(LEAD_IN_S, hand, place, airborne))
        self.steps[self.hitter].append((0.0, x - REACH_M, y))
        self.steps[1 - self.hitter].append((0.0, 0.0, self.forward * HALF_LENGTH))
        return LEAD_IN_S + airborne, place

    def strike(self, time: float, place: np.ndarray, serve: bool, ending: Ending | None = None) -> None:
        """Simulate a stroke: the ball lands in the court, unless `ending` sends it out or into the net."""
        self.contacts.append(Contact(time, "H", place, PLAYERS[self.hitter], "serve" if serve else None))
        target, speed, dip = self._choose_serve(place) if serve else self._choose_stroke(place)
        if ending == "out":
            target[1] = self.forward * ((SERVICE_LINE if serve else HALF_LENGTH) + self.rng.uniform(0.1, 2.5))
            target[0] *= self.rng.uniform(1, 1.6)
        if ending == "net":
            target = np.array([(place[0] + target[0]) / 2, 0.0, self.rng.uniform(0.4, 0.9)])
        duration = math.dist(place, target) / speed
        swerve = self.rng.normal(0, 1.0)
        flight = aim(time, place, target, duration, dip, swerve)
        while ending != "net" and flight.position(flight.crossing(0))[2] < NET_HEIGHT + 0.1:
            duration *= 1.08
            flight = aim(time, place, target, duration, dip, swerve)
        self.flights.append(flight)
        if ending == "net":
            self._rebound(time + duration, 0.06)
        self._step(time, place, serve)

    def _choose_serve(self, place: np.ndarray) -> _Stroke:
        uniform = self.rng.uniform
        target = [-math.copysign(uniform(0.2, 3.9), place[0]), self.forward * uniform(4, SERVICE_LINE), BALL_RADIUS]
        return _Stroke(np.array(target), speed=self.pace * uniform(1.35, 2.0), dip=uniform(1, 8))

    def _choose_stroke(self, place: np.ndarray) -> _Stroke:
        """Choose the hitter's stroke at random: a smash, a lob, a drop shot, a slice or a drive."""
        uniform = self.rng.uniform
        kind = self.rng.random()
        if self.variety and place[2] > OVERHEAD_M[0] and kind < 0.85:  # smash
            depth, speed, dip = uniform(2.5, 10), self.pace * uniform(0.9, 1.7), uniform(0, 3)
        elif kind < self.variety * (0.4 if self.at_net[1 - self.hitter] else 0.16):  # lob
            depth, speed, dip = uniform(3, 11.5), uniform(5, 12), uniform(-1, 2)
        elif kind > 1 - self.variety * (0.4 if self.at_net[self.hitter] else 0.08):  # drop shot
            depth, speed, dip = uniform(1.5, 5), uniform(8, 13), uniform(-2.5, 0)
        elif self.rng.random() < 0.2:  # slice
            depth, speed, dip = uniform(5, 11.5), self.pace * uniform(0.7, 0.95), uniform(-3.5, 0)
        else:
            depth, speed, dip = uniform(5, 11.7), self.pace * uniform(0.8, 1.25), self.pace * uniform(0, 0.3)
        x = np.clip(uniform(-3.8, 3.8), place[0] - 7.5, place[0] + 7.5)
        return _Stroke(np.array([x, self.forward * depth, BALL_RADIUS]), speed, dip)

    def _step(self, time: float, place: np.ndarray, serve: bool) -> None:
        """Add a simulated hitter's waypoints: beside the ball at the hit, and a recovery position a second later."""
        uniform = self.rng.uniform
        steps = self.steps[self.hitter]
        side = 0.2 if serve else math.copysign(REACH_M, place[0] - steps[-1][1])
        steps.append((time, place[0] - side, place[1] - 0.3 * self.forward))
        approach = self.variety * (0.8 if abs(place[1]) < 9 else 0.2)
        self.at_net[self.hitter] = abs(place[1]) < 5.5 or self.rng.random() < approach
        depth = max(abs(place[1]) - 5, uniform(2.5, 5)) if self.at_net[self.hitter] else HALF_LENGTH + uniform(0, 1.5)
        steps.append((time + 1.0, 0.4 * place[0], -self.forward * (0.3 * abs(place[1]) + 0.7 * depth)))

    def receive(self, may_volley: bool) -> tuple[float, np.ndarray]:
        """Simulate the receiver's choice of when to return the ball, and return that hit's time and position."""
        uniform = self.rng.uniform
        flight = self.flights[-1]
        forward = self.forward
        self.hitter = 1 - self.hitter
        if may_volley and (smash := self._overhead(flight, LOB_M, 1.0 if self.at_net[self.hitter] else 0.4)):
            return smash
        if may_volley and self.at_net[self.hitter]:
            for distance in (uniform(2, 6.5), uniform(6.5, 10)):  # a volley, or else a step back to smash
                time = flight.crossing(forward * distance)
                if time < flight.landing() and 0.3 < flight.position(time)[2] < 3:
                    return time, flight.position(time)
        flight = self._bounce()
        if smash := self._overhead(flight, OVERHEAD_M[1], 0.7):
            return smash
        airborne = flight.landing() - flight.start
        if self._happens(0.3 if abs(flight.origin[1]) > 8 or self.at_net[self.hitter] else 0.08):
            time = flight.start + min(np.exp(uniform(np.log(0.035), np.log(0.35))), airborne / 2)  # a half-volley
            return time, flight.position(time)
        # Some players let the ball drop, and take it later and further back.
        shares, depths = ((0.65, 0.92), (14, 17.5)) if self._happens(0.5) else ((0.4, 0.85), (11.8, 16))
        time = min(flight.start + airborne * uniform(*shares), flight.crossing(forward * uniform(*depths)))
        time = max(time, flight.start + min(0.14 - 0.08 * self.variety, airborne / 2))
        if flight.position(time)[2] > 2.1:
            time = min(flight.start + airborne * uniform(0.8, 0.88), flight.crossing(forward * 17))
        return time, flight.position(time)

    def _happens(self, share: float) -> bool:
        """Draw at random whether a simulated player makes a rare play, whose probability is `share` at full variety."""
        return bool(self.variety) and self.rng.random() < share * self.variety**0.5

    def _overhead(self, flight: Flight, least_apex: float, share: float) -> tuple[float, np.ndarray] | None:
        """The time and position at which a simulated player smashes a falling ball; None if it is not smashed."""
        times = np.linspace(flight.start, flight.landing(), 100)
        heights = flight.position(times)[:, 2]
        if heights.max() < least_apex or not self._happens(share):
            return None
        time = times[np.flatnonzero(heights >= self.rng.uniform(*OVERHEAD_M))[-1]]
        place = flight.position(time)
        return (time, place) if 1 < -self.forward * place[1] < FENCE_M - 2 else None

    def chase(self) -> None:
        """Perhaps add a waypoint at which a simulated receiver runs for the point's last ball and falls short."""
        if self._happens(1.0):
            time = next(contact.time for contact in reversed(self.contacts) if not contact.tag) + 0.3
            x, y, _ = next(flight for flight in reversed(self.flights) if flight.start < time).position(time)
            steps, share = self.steps[1 - self.hitter], self.rng.uniform(0.2, 0.9)
            _, from_x, from_y = steps[-1]
            steps.append((time, from_x + share * (x - from_x), from_y + share * (y - from_y)))

    def _bounce(self, tag: str | None = None) -> Flight:
        """Add a simulated ball's next bounce, and return its flight after the bounce."""
        normal = self.rng.normal
        pace = (0.85 if tag else self.grip) + normal(0, 0.04)
        flight = bounce(self.flights[-1], self.restitution + normal(0, 0.03), pace, normal(0, 0.04), normal(1, 0.8))
        self.flights.append(flight)
        self.contacts.append(Contact(flight.start, "B", flight.origin, tag=tag))
        return flight

    def _rebound(self, time: float, share: float) -> None:
        """Add a simulated ball's rebound off the net or the fence, at `share` of its speed along the court."""
        flight = self.flights[-1]
        self.flights.append(launch(time, flight.position(time), flight.velocity_at(time) * (0.2, -share, 0.2)))

    def let_ball_die(self) -> float:
        """Simulate the ball's bounces after a point's last stroke, and return the time in seconds at which they end."""
        for count in range(DEAD_BOUNCES + 1):
            flight = self.flights[-1]
            fence = flight.crossing(math.copysign(FENCE_M, flight.velocity[1]))
            if fence < flight.landing():
                self._rebound(fence, 0.15)
            self._bounce("dead" if count else None)
        return self.flights[-1].landing()

    def footsteps(self) -> tuple[np.ndarray, ...]:
        """Each simulated player's (time, x, y) waypoints, less any recovery that the next stroke leaves no time for."""
        paths = [np.array(steps) for steps in self.steps]
        return tuple(path[np.append(np.diff(path[:, 0]) > MIN_STEP_S, True)] for path in paths)


def _carry(start: float, origin: np.ndarray, target: np.ndarray, duration: float) -> Flight:
    """The straight path of a ball that is carried in the hand."""
    return Flight(start, origin, (target - origin) / duration, np.zeros(3), 1e-6)
