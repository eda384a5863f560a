"""Divide a surveyed video into scenes, each with its own players, and keep what must hold across all of them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rallyflow.errors import warn
from rallyflow.players.body import SAME_CLOTHES
from rallyflow.players.cast import FAR, NEAR, assign_slots, rank_players
from rallyflow.players.people import Person, link_people
from rallyflow.players.survey import Shot
from rallyflow.video.reader import Video

SCENE_LENGTH = 30.0
"""Seconds at most. Linking costs the square of this, and over longer the players may change ends."""
DOUBLES_SHARE = 1 / 3
"""Of the frames with players, that must have over two for a clip to be doubles. In fewer, it is somebody passing."""


class Scene(NamedTuple):
    shot: Shot
    cast: dict[int, Person]
    """The players by slot."""


def cast_scenes(shots: list[Shot], video: Video) -> list[Scene]:
    parts = [part for shot in shots for part in shot.split(SCENE_LENGTH * video.fps)]
    ranked = [rank_players(link_people(part.sightings), len(part) / video.fps) for part in parts]
    counts = np.repeat([len(players) for players in ranked], [len(part) for part in parts])
    most = 4 if np.sum(counts > 2) > DOUBLES_SHARE * np.sum(counts > 0) else 2
    casts = [assign_slots(players[:most], (video.width, video.height)) for players in ranked]
    scenes = list(map(Scene, parts, casts))
    if most == 4:
        warn(
            "More than two people play, so this is taken for doubles and has four slots. Partners who dress alike may "
            "trade slots where one passes in front of the other."
        )
    _warn_of_changed_ends(scenes)
    return scenes


def _warn_of_changed_ends(scenes: list[Scene]) -> None:
    played = [scene for scene in scenes if {NEAR, FAR} <= scene.cast.keys()]
    changes = [after.shot.first_frame for before, after in pairwise(played) if _changed_ends(before.cast, after.cast)]
    if changes:
        warn(
            f"The players seem to change ends, first by frame {changes[0]}. 'near' and 'far' name the ends of the "
            "court. To keep each with one person, make a clip of each stretch with start and end in clips.tsv."
        )


def _changed_ends(before: dict[int, Person], after: dict[int, Person]) -> bool:
    def unlike(slot: int, earlier_slot: int) -> float:
        return before[earlier_slot].colour_distance(np.median(after[slot].colours, axis=0))

    return unlike(NEAR, FAR) + unlike(FAR, NEAR) + SAME_CLOTHES < unlike(NEAR, NEAR) + unlike(FAR, FAR)
