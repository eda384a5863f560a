"""A clip's fitted 3D ball flights, and the file that stores them. Metres and seconds, in court coordinates."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from rallyflow.events.flight.contacts import Kind
from rallyflow.files import read_arrays


class Landing(NamedTuple):
    """Where a shot lands: the bounce's time in seconds, its (2,) x and y in metres, and their standard errors."""

    time: float
    place: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True)
class Flight:
    """The ball's arc from a racket to its next contact. `Arcs.between(start[:4], end[:4], start[4:])` draws it."""

    start: np.ndarray
    """(7,) the hit's time in seconds, its x, y and z in metres, and the ball's drag, topspin and sidespin."""
    start_sd: np.ndarray
    end: np.ndarray
    """(4,) the time in seconds and the x, y and z in metres of the contact that ends the ball's flight."""
    end_sd: np.ndarray
    ending: Kind
    speed: float
    speed_sd: float
    net_clearance: float
    """Metres from the net's top up to the ball's underside; NaN where the ball did not come to the net."""
    drop: np.ndarray
    """(5,) where a ball that met the net bounces: time, x, y, and the errors of x and y. NaN for any other."""
    second_bounce: float
    """The time in seconds at which the ball's rebound would land; NaN where none was fitted."""
    is_serve: bool
    slot: int
    """The hitter's slot in `PlayerPoses`; NOBODY where no player is in reach."""

    @property
    def hit(self) -> np.ndarray:
        """(3,) where the racket met the ball, in court coordinates in metres."""
        return self.start[1:4]

    @property
    def landing(self) -> Landing | None:
        if np.isfinite(self.drop[0]):
            return Landing(self.drop[0], self.drop[1:3], self.drop[3:])
        return Landing(self.end[0], self.end[1:3], self.end_sd[1:3]) if self.ending == "bounce" else None


@dataclass(frozen=True)
class Flights:
    """A clip's fitted 3D ball flights, for each hit that has a credible one, and a record of the fitted rallies."""

    by_frame: dict[int, Flight] = field(default_factory=dict)
    """The ball's flights by their hit's frame. A hit that no event marks has the frame of its flight's start."""
    rallies: dict[str, list[int]] = field(default_factory=dict)
    """The frames of each fitted rally's hits, by a hash of that fit's inputs, so that it can be reused."""
    like_serves: set[int] = field(default_factory=set)
    """Frames of the hits that are serves by their place, unless an annotation names another stroke."""
    tosses: dict[int, int] = field(default_factory=dict)
    """By frame, the side of each serve that no event marks but that a toss shows. It may have no flight."""

    def save(self, path: Path) -> None:
        """Write the flights as an .npz file, with an array for each field of `Flight`."""
        columns = {each.name: [getattr(one, each.name) for one in self.by_frame.values()] for each in fields(Flight)}
        columns |= {"rally_keys": list(self.rallies), "like_serves": sorted(self.like_serves)}
        columns |= {"toss_frames": list(self.tosses), "toss_sides": list(self.tosses.values())}
        numbers = {frame: number for number, frames in enumerate(self.rallies.values()) for frame in frames}
        columns["rally"] = [numbers[frame] for frame in self.by_frame]
        np.savez_compressed(path, allow_pickle=False, frame=list(self.by_frame), **columns)

    @classmethod
    def load(cls, path: Path) -> Self:
        columns = {name: array.tolist() if array.ndim == 1 else array for name, array in read_arrays(path).items()}
        flights = map(Flight, *(columns[each.name] for each in fields(Flight)))
        by_frame = dict(zip(columns["frame"], flights, strict=True))
        rallies: dict[str, list[int]] = {key: [] for key in columns["rally_keys"]}
        for frame, number in zip(columns["frame"], columns["rally"], strict=True):
            rallies[columns["rally_keys"][number]].append(frame)
        tosses = dict(zip(columns["toss_frames"], columns["toss_sides"], strict=True))
        return cls(by_frame, rallies, set(columns["like_serves"]), tosses)
