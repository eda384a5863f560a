"""Divide a surveyed video into scenes, each with its own players, and keep what must hold across all of them."""

from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from rallyflow.errors import warn
from rallyflow.players.cast import FAR, NEAR, Cast, cast_doubles, cast_singles, may_be_doubles, rank_people
from rallyflow.players.clothes import SAME_CLOTHES
from rallyflow.players.people import link_people
from rallyflow.players.survey import Shot
from rallyflow.video.reader import Video

SCENE_LENGTH = 30.0
"""Seconds at most. Linking costs the square of this, and over longer the players may change ends."""
DOUBLES_SHARE = 1 / 3
"""Of the frames with players, that must have over two for a clip to be doubles. In fewer, it is somebody passing."""


class Scene(NamedTuple):
    shot: Shot
    cast: Cast


def cast_scenes(shots: list[Shot], video: Video) -> list[Scene]:
    parts = [part for shot in shots for part in shot.split(SCENE_LENGTH * video.fps)]
    ranked = [rank_people(link_people(part.sightings), len(part) / video.fps) for part in parts]
    casts = [cast_singles(people, (video.width, video.height)) for people in ranked]
    doubles, lengths = [cast_doubles(people) for people in ranked], [len(part) for part in parts]
    if sum(compress(lengths, doubles)) > DOUBLES_SHARE * sum(compress(lengths, casts)):
        casts = [four or two for four, two in zip(doubles, casts, strict=True)]
        warn(
            "More than two people play, so this is taken for doubles and has four slots. Partners who dress alike may "
            "trade slots where one passes in front of the other."
        )
    elif any(map(may_be_doubles, ranked)):
        warn(
            "Somebody else moves like a player, but only two are followed. If this is doubles, some hits will have no "
            "player or the wrong one. Film with all four in view."
        )
    scenes = list(map(Scene, parts, casts))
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


def _changed_ends(before: Cast, after: Cast) -> bool:
    def unlike(slot: int, earlier_slot: int) -> float:
        return before[earlier_slot].colour_distance(np.median(after[slot].colours, axis=0))

    return unlike(NEAR, FAR) + unlike(FAR, NEAR) + SAME_CLOTHES < unlike(NEAR, NEAR) + unlike(FAR, FAR)
