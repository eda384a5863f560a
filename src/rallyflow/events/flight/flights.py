"""A clip's fitted flights, and the file that stores them. Metres and seconds, in court coordinates."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from rallyflow.events.flight.contacts import Kind
from rallyflow.files import read_arrays


class Landing(NamedTuple):
    """The time of a bounce, its (2,) x and y, and their standard errors."""

    time: float
    place: np.ndarray
    sd: np.ndarray


@dataclass(frozen=True)
class Flight:
    """The ball's arc from a racket to its next contact. `Arcs.between(start[:4], end[:4], start[4:])` draws it."""

    start: np.ndarray
    """(7,) the hit's time, x, y and z, and the arc's coefficients of drag, topspin and sidespin."""
    start_sd: np.ndarray
    end: np.ndarray
    """(4,) the time, x, y and z of the contact that `ending` names."""
    end_sd: np.ndarray
    ending: Kind
    speed: float
    speed_sd: float
    net_clearance: float
    """Metres from the net's top up to the ball's underside; NaN where the ball did not come to the net."""
    second_bounce: float
    """Seconds at which the ball's rebound would land; NaN where none was fitted."""
    is_serve: bool
    slot: int
    """The hitter's slot in `PlayerPoses`; NOBODY where no player is in reach."""

    @property
    def hit(self) -> np.ndarray:
        """(3,) where the racket met the ball."""
        return self.start[1:4]

    @property
    def landing(self) -> Landing | None:
        return Landing(self.end[0], self.end[1:3], self.end_sd[1:3]) if self.ending == "bounce" else None


@dataclass(frozen=True)
class Flights:
    """The flight of each hit that has a credible one, and a record of the rallies that were fitted."""

    by_frame: dict[int, Flight] = field(default_factory=dict)
    rally_keys: set[str] = field(default_factory=set)
    """For each rally, a hash of all that its fit took from the events."""
    like_serves: set[int] = field(default_factory=set)
    """Frames of the hits that are serves by their place, unless an annotation names another stroke."""

    def save(self, path: Path) -> None:
        """Write an .npz file with an array for each field of `Flight`."""
        columns = {each.name: [getattr(one, each.name) for one in self.by_frame.values()] for each in fields(Flight)}
        columns |= {"rally_keys": sorted(self.rally_keys), "like_serves": sorted(self.like_serves)}
        np.savez_compressed(path, allow_pickle=False, frame=list(self.by_frame), **columns)

    @classmethod
    def load(cls, path: Path) -> Self:
        columns = {name: array.tolist() if array.ndim == 1 else array for name, array in read_arrays(path).items()}
        flights = map(Flight, *(columns[each.name] for each in fields(Flight)))
        by_frame = dict(zip(columns["frame"], flights, strict=True))
        return cls(by_frame, set(columns["rally_keys"]), set(columns["like_serves"]))
