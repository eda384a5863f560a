"""Render a simulated rally as a video, so that the whole workflow can run on one whose events are known."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from rallyflow.events.event import Event, Events
from rallyflow.geometry.camera import Camera
from rallyflow.synthetic.athlete import Athlete
from rallyflow.synthetic.figure import Kit, paint_figure
from rallyflow.synthetic.rally import PLAYERS, Rally, simulate_rally
from rallyflow.synthetic.scenery import paint_court, paint_net
from rallyflow.tennis import BALL_RADIUS
from rallyflow.video.writer import write_video

KITS = (Kit(shirt=(240, 240, 240), shorts=(28, 30, 44)), Kit(shirt=(222, 58, 48), shorts=(238, 238, 238)))
"""The colours of the near and the far player's clothes in a synthetic video."""
BALL_COLOUR = (226, 240, 110)
STREAK_SAMPLES = 16
"""The number of positions at which the ball is drawn during one exposure, enough for an unbroken streak."""
BALL_BLOOM = 1.5
"""The factor by which the ball's radius is enlarged in a synthetic video, as a bright ball blooms in a real one."""
DEMO_FPS = 25
DEMO_SHOTS = 6
"""The number of shots in the demo's rally: a point of about ten seconds."""


@dataclass(frozen=True)
class Film:
    """A synthetic video: a simulated rally, rendered through a camera that also sets the picture's size."""

    rally: Rally
    camera: Camera
    extras: tuple[tuple[Athlete, Kit], ...] = ()
    """The people in a synthetic video besides the two players, with their colours: partners, an umpire, spectators."""
    exposure: float = 1 / 120
    """A synthetic video's exposure in seconds. The shutter closes at a frame's time, so the ball leads its blur."""

    @cached_property
    def players(self) -> tuple[Athlete, ...]:
        """The near and the far player of a synthetic video, as bodies whose joints can be computed at any time."""
        return tuple(self._player(index) for index in range(len(PLAYERS)))

    def image(self, time: float) -> np.ndarray:
        """Render a synthetic video's frame at a time in seconds, as (height, width, 3) RGB bytes."""
        image = self._court.copy()
        people = [(athlete.joints(time), kit) for athlete, kit in (*zip(self.players, KITS, strict=True), *self.extras)]
        streak = self.rally.ball(time - np.linspace(self.exposure, 0, STREAK_SAMPLES))
        for joints, _ in people:
            self._paint_shadow(image, joints["left_ankle"], joints["right_ankle"])
        # Each layer is its y and its painter. The furthest from the camera is painted first.
        layers = [
            (0.0, lambda: paint_net(image, self.camera)),
            (streak[-1, 1], lambda: self._paint_ball(image, streak)),
        ]
        layers += [
            (joints["head"][1], partial(paint_figure, image, joints, kit, self.camera)) for joints, kit in people
        ]
        for _, paint in sorted(layers, key=lambda layer: -abs(layer[0] - self.camera.position[1])):
            paint()
        return image

    def frames(self, fps: float, start: float = 0.0, end: float | None = None) -> Iterator[tuple[float, np.ndarray]]:
        """A synthetic video's frames as (seconds from `start`, RGB image) pairs, as `write_video` takes them."""
        for index in range(round(((self.rally.duration if end is None else end) - start) * fps)):
            yield index / fps, self.image(start + index / fps)

    def events(self, fps: float, start: float = 0.0, end: float | None = None) -> Events:
        """A synthetic video's true hits and bounces from `start` to `end` seconds, "offscreen" if out of view."""
        count = round(((self.rally.duration if end is None else end) - start) * fps)
        events = []
        for contact in self.rally.contacts:
            frame = round((contact.time - start) * fps)
            pixel = self.camera.project(contact.position)
            x, y = map(float, pixel) if self.camera.sees(pixel) else (None, None)
            tag = contact.tag or ("offscreen" if x is None else None)
            if 0 <= frame < count:
                events.append(Event(frame, frame / fps, contact.label, x, y, contact.player, tag=tag))
        return Events(fps, tuple(events))

    @cached_property
    def _court(self) -> np.ndarray:
        return paint_court(self.camera)

    def _player(self, index: int) -> Athlete:
        strokes = tuple(contact for contact in self.rally.contacts if contact.player == PLAYERS[index])
        return Athlete(lambda times: self.rally.players(times)[:, index], 1 - 2 * index, strokes)

    def _paint_ball(self, image: np.ndarray, streak: np.ndarray) -> None:
        radius = float(self.camera.pixels_per_metre(streak[-1])) * BALL_RADIUS * BALL_BLOOM
        _blend_spots(image, self.camera.project(streak), (radius, radius), BALL_COLOUR, opacity=2.0)

    def _paint_shadow(self, image: np.ndarray, left_ankle: np.ndarray, right_ankle: np.ndarray) -> None:
        ground = np.linspace(left_ankle, right_ankle, 4) * (1, 1, 0)
        radius = 0.3 * float(self.camera.pixels_per_metre(ground[0]))
        _blend_spots(image, self.camera.project(ground), (radius, 0.3 * radius), (0, 0, 0), opacity=0.25)


def film_demo(path: Path, seed: int) -> Events:
    """Write the demo's synthetic video, a tennis point of about ten seconds in 720p, and return its true events."""
    camera = Camera.looking_at((0.0, -30.0, 8.0), (0.0, -3.5, 0.0), 1.25)
    film = Film(simulate_rally(seed, DEMO_SHOTS), camera)
    end = 0.5 + max(contact.time for contact in film.rally.contacts if contact.tag is None)
    write_video(path, film.frames(DEMO_FPS, end=end), DEMO_FPS, quality=20)
    return film.events(DEMO_FPS, end=end)


def _blend_spots(
    image: np.ndarray, centres: np.ndarray, radii: tuple[float, float], colour: tuple[int, int, int], opacity: float
) -> None:
    """Draw a motion-blurred spot into an image: the mean of soft-edged ellipses at `centres`, in pixels."""
    if np.isnan(centres).any():
        return
    size = image.shape[1::-1]
    left, top = np.clip(centres.min(axis=0) - radii - 2, 0, size).astype(int)
    right, bottom = np.clip(centres.max(axis=0) + radii + 3, 0, size).astype(int)
    x = (np.arange(left, right)[None, :, None] - centres[:, 0]) / radii[0]
    y = (np.arange(top, bottom)[:, None, None] - centres[:, 1]) / radii[1]
    cover = np.clip(0.5 + (1 - np.hypot(x, y)) * radii[1], 0, 1).mean(axis=-1, keepdims=True)
    patch = image[top:bottom, left:right]
    patch[:] = patch + np.minimum(opacity * cover, 1) * (np.array(colour) - patch) + 0.5
