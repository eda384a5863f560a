"""Simulated shots with known speeds and landing points: the ground truth for the fit of ball flights.

`rally` has flights in closed form, which is quick and only looks right. These are integrated step by step under
quadratic drag and a steady lift coefficient, and share no code with the fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rallyflow.ball.track import BallTrack
from rallyflow.events.event import Event, Events
from rallyflow.geometry.camera import Camera
from rallyflow.tennis import AIR_PER_METRE, BALL_RADIUS, GRAVITY, HALF_LENGTH, HALF_WIDTH, SERVICE_LINE, net_height

STEP_S = 0.005
STEPS = 500
"""The number of integration steps of a simulated shot's flight: as many as the slowest needs to land."""
TRIES = 200
"""The number of launch angles that are simulated at once in search of a shot with the wanted ending."""
ROUNDS = 50
"""The most random draws of speed, spin and direction in search of a simulated shot with the wanted ending."""
ENDINGS = ("in", "out", "net", "volleyed")


@dataclass(frozen=True)
class TrueShot:
    """A simulated shot with its true flight, in metres and seconds."""

    time: float
    hit: np.ndarray
    speed: float
    net_clearance: float
    bounce_time: float | None
    landing: np.ndarray | None
    """(2,) where the ball lands, in metres; None for one that is volleyed or ends in the net."""
    path: np.ndarray
    """(steps, 4) the ball's time, x, y and z, up to the next hit or until it is dead."""


def play_shots(
    rng: np.random.Generator, endings: Sequence[str], start: float = 0.5, *, serve: bool = True, side: int = -1
) -> list[TrueShot]:
    """Simulate a rally with a shot for each of `endings`, such as "in" or "net", from the near (-1) or far (1) end."""
    if serve:
        place = np.array([rng.choice([-1, 1]) * rng.uniform(0.5, 2), side * 11.6, rng.uniform(2.5, 3)])
    else:
        place = np.array([rng.uniform(-3.5, 3.5), side * rng.uniform(10, 13.5), rng.uniform(0.6, 1.5)])
    shots = []
    for index, ending in enumerate(endings):
        shots.append(_play(rng, start, place, ending, is_serve=serve and index == 0))
        start, place = shots[-1].path[-1, 0], shots[-1].path[-1, 1:]
    return shots


def observe(
    shots: Sequence[TrueShot], camera: Camera, fps: float, noise: float, rng: np.random.Generator
) -> tuple[BallTrack, Events]:
    """Simulated shots as a camera's ball track, with `noise` pixels of error on each axis, and their events."""
    time = np.arange(round((shots[-1].path[-1, 0] + 0.5) * fps)) / fps
    xy = np.full((len(time), 2), np.nan)
    events = []
    for shot in shots:
        rows = (time >= shot.time) & (time < shot.path[-1, 0])
        xy[rows] = camera.project(np.column_stack([np.interp(time[rows], shot.path[:, 0], x) for x in shot.path.T[1:]]))
        events.append(Event(round(shot.time * fps), round(shot.time * fps) / fps, "H"))
        if shot.bounce_time is not None:
            events.append(Event(round(shot.bounce_time * fps), round(shot.bounce_time * fps) / fps, "B"))
    xy += rng.normal(0, noise, xy.shape)
    xy[~camera.sees(xy)] = np.nan
    return BallTrack(time, xy, np.isfinite(xy[:, 0]), fps, camera.width, camera.height), Events(fps, tuple(events))


def _play(rng: np.random.Generator, time: float, place: np.ndarray, ending: str, is_serve: bool) -> TrueShot:
    states, drag = _stroke(rng, place, ending, is_serve)
    times = time + STEP_S * np.arange(len(states))
    ahead = -np.sign(place[1]) * states[:, 1]
    x, z = (np.interp(0, ahead, states[:, axis]) for axis in (0, 2))
    facts = time, place, float(np.linalg.norm(states[0, 3:])), z - BALL_RADIUS - net_height(x)
    path = np.column_stack([times, states[:, :3]])
    if ending == "volleyed":
        return TrueShot(*facts, None, None, path[ahead < 4])
    if ending == "net":
        path = path[ahead < 0]
        after = _fly(np.append(path[-1, 1:], states[len(path), 3:] * (0.1, -0.06, 0.1))[None], drag, 0)[:, 0]
    else:
        last = np.argmax(states[:, 2] < BALL_RADIUS)
        share = (states[last - 1, 2] - BALL_RADIUS) / (states[last - 1, 2] - states[last, 2])
        ground = states[last - 1] + share * (states[last] - states[last - 1])
        path = np.vstack([path[:last], [times[last - 1] + share * STEP_S, *ground[:3]]])
        kept = np.array([*np.full(2, rng.uniform(0.58, 0.78)), -rng.uniform(0.7, 0.85)])
        after = _fly(np.append(ground[:3], ground[3:] * kept)[None], drag, rng.uniform(0.05, 0.25))[:, 0]
    airborne = np.argmax(after[1:, 2] < BALL_RADIUS)
    if ending != "net":
        airborne = min(round(airborne * rng.uniform(0.45, 0.8)), np.sum(np.abs(after[:, 1]) < HALF_LENGTH + 4))
    rest = np.column_stack([path[-1, 0] + STEP_S * np.arange(1, airborne + 1), after[1 : airborne + 1, :3]])
    bounce_time, landing = (None, None) if ending == "net" else (path[-1, 0], path[-1, 1:3])
    return TrueShot(*facts, bounce_time, landing, np.vstack([path, rest]))


def _stroke(rng: np.random.Generator, place: np.ndarray, ending: str, is_serve: bool) -> tuple[np.ndarray, float]:
    """The (steps, 6) ball positions and velocities of a random stroke with this `ending`, and its drag coefficient."""
    forward, depth = -np.sign(place[1]), SERVICE_LINE if is_serve else HALF_LENGTH
    for _ in range(ROUNDS):
        across = -np.sign(place[0]) * rng.uniform(0.5, 3.6) if is_serve else rng.uniform(-3.5, 3.5)
        heading = np.arctan2(across - place[0], abs(place[1]) + 0.8 * depth)
        speed = rng.uniform(33, 58) if is_serve else rng.uniform(17, 36) * min(abs(place[1]) / 20 + 0.45, 1)
        drag, lift = rng.uniform(0.48, 0.62), rng.uniform(0, 0.15) if is_serve else rng.uniform(-0.12, 0.3)
        rise = rng.uniform(-0.25, 0.5, TRIES)
        level = np.outer(np.cos(rise), [np.sin(heading), forward * np.cos(heading)])
        states = _fly(np.column_stack([np.tile(place, (TRIES, 1)), speed * level, speed * np.sin(rise)]), drag, lift)
        x, y, _ = states[np.argmax(states[..., 2] < BALL_RADIUS, axis=0), np.arange(TRIES), :3].T
        at_net = states[np.argmax(forward * states[..., 1] > 0, axis=0), np.arange(TRIES)]
        clearance = at_net[:, 2] - BALL_RADIUS - net_height(at_net[:, 0])
        is_over = (clearance > 0.05) & (clearance < 1.8) & (np.abs(x) < HALF_WIDTH["singles"] - 0.1)
        suits = {
            "in": is_over & (forward * y > 0.55 * depth) & (forward * y < depth - 0.1),
            "out": is_over & (forward * y > depth + 1) & (forward * y < depth + 2),
            "net": (clearance < -0.2) & (clearance > -0.6) & (forward * y > 0),
            "volleyed": is_over & (forward * y > 8),
        }[ending]
        if suits.any():
            return states[:, suits.argmax()], drag
    raise ValueError(f"No stroke from {place.round(1)} ends as '{ending}'.")


def _fly(states: np.ndarray, drag: float, lift: float) -> np.ndarray:
    """(STEPS, balls, 6) ball positions and velocities, integrated under drag and lift. Topspin's lift is positive."""

    def rates(state: np.ndarray) -> np.ndarray:
        velocity = state[:, 3:]
        level = np.hypot(velocity[:, :1], velocity[:, 1:2])
        downwards = np.hstack([velocity[:, :2] * velocity[:, 2:] / level, -level])
        air = AIR_PER_METRE * np.hypot(level, velocity[:, 2:]) * (lift * downwards - drag * velocity)
        return np.hstack([velocity, air - (0, 0, GRAVITY)])

    steps = [states]
    for _ in range(STEPS - 1):
        steps.append(steps[-1] + STEP_S * rates(steps[-1] + STEP_S / 2 * rates(steps[-1])))
    return np.array(steps)
