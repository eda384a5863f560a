"""Who gets which slot, from sightings written by hand."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import RallyflowWarning
from rallyflow.players.people import link_people
from rallyflow.players.scenes import SCENE_LENGTH, cast_scenes
from rallyflow.players.sighting import Sighting
from rallyflow.players.survey import Shot
from rallyflow.video.reader import Video

pytestmark = pytest.mark.filterwarnings("error")
VIDEO = Video(Path("clip.mp4"), 30, 1280, 720, 0)
WHITE, RED, BLUE = (240, 240, 240), (220, 40, 40), (30, 50, 200)


def person(depth, shirt, aside=0.0, run=2.0, keys=range(30), **others):
    """Somebody `depth` metres from a camera 3 m up, who runs `run` metres to and fro and swings a racket."""
    scale = 1280 / depth
    for key in keys:
        x = aside + run * np.sin(key / 3)
        feet = np.array([640 + scale * x, 200 + scale * 3])
        usual = {"evidence": 0.7, "moving": 0.9, "whole": 1.0, "reach": 0.8, "stance": 0.5, "faces_camera": depth > 20}
        colours = np.array([shirt, (20, 20, 20)], float)
        hips = feet - (0, scale)
        yield Sighting(10 * key, key / 3, hips, 1.7 * scale, feet, 1.0, colours, aside=x, **usual | others)


def shot(*people, keys=30):
    return Shot(0, [False] * 10 * keys, sorted((seen for one in people for seen in one), key=lambda seen: seen.frame))


def depths(*people):
    (scene,) = cast_scenes([shot(*people)], VIDEO)
    return {slot: round(1.7 * 1280 / player.usual("stature")) for slot, player in scene.cast.items()}


def test_people_who_cross_are_told_apart_by_their_clothes():
    people = link_people(shot(person(10, RED), person(10, BLUE, run=-2)).sightings)
    assert [len(one.sightings) for one in people] == [30, 30]
    assert all(len(np.unique(one.colours, axis=0)) == 1 for one in people)


def test_a_shirt_whose_front_and_back_differ_is_one_person():
    front = [*range(5, 9), *range(20, 24)]
    back = [key for key in range(30) if key not in front]
    (one,) = link_people(shot(person(10, RED, keys=front), person(10, BLUE, keys=back)).sightings)
    assert len(one.sightings) == 30


@pytest.mark.parametrize(
    "bystander",
    [
        {"depth": 36, "run": 0.1, "moving": 0.4, "reach": 0.45},
        {"depth": 20, "aside": -7, "run": 0, "moving": 0.2},
        {"depth": 25, "aside": 12},
        {"depth": 3, "run": 0.5, "whole": 0.0, "reach": 0.4, "stance": 0.2},
        {"depth": 5, "run": 2, "reach": 0.4, "stance": 0.15},
        {"depth": 21, "keys": range(4)},
    ],
    ids=["line judge", "umpire", "next court", "spectator", "passer-by", "ball kid"],
)
def test_a_bystander_gets_no_slot(bystander):
    assert depths(person(8, WHITE), person(32, RED), person(shirt=BLUE, **bystander)) == {0: 8, 1: 32}


def test_a_passer_by_and_a_line_judge_do_not_make_doubles():
    judge, passer_by = person(36, BLUE, run=0.1, moving=0.4, reach=0.45), person(5, BLUE, reach=0.4, stance=0.15)
    assert depths(person(8, WHITE), person(32, RED), judge, passer_by) == {0: 8, 1: 32}


def test_a_far_server_who_stands_with_feet_together_is_the_opponent():
    assert depths(person(8, WHITE), person(32, RED, run=0, stance=0.2)) == {0: 8, 1: 32}


def test_a_receiver_who_hardly_moves_is_still_the_opponent():
    assert depths(person(8, WHITE), person(32, RED, run=0, moving=0.2, reach=0.4)) == {0: 8, 1: 32}


def test_a_coach_who_watches_serves_from_the_far_end_is_no_opponent():
    assert depths(person(8, WHITE), person(32, RED, run=0, moving=0.3, stance=0.2, reach=0.55)) == {0: 8}


@pytest.mark.parametrize(("depth", "slot"), [(8, 0), (32, 1)])
def test_a_lone_player_gets_the_slot_of_their_end(depth, slot):
    assert depths(person(depth, WHITE)) == {slot: depth}


def test_doubles_with_one_player_out_of_view():
    with pytest.warns(RallyflowWarning, match="doubles"):
        assert depths(person(8, WHITE), person(32, RED), person(23, BLUE, run=-2, moving=0.8)) == {0: 8, 1: 32, 3: 23}


def test_a_doubtful_third_player_is_mentioned():
    with pytest.warns(RallyflowWarning, match="only two are followed"):
        assert depths(person(8, WHITE), person(32, RED), person(23, BLUE, moving=0.4)) == {0: 8, 1: 32}


def test_a_long_shot_is_cast_in_scenes_and_a_change_of_ends_is_reported():
    count = round(3 * SCENE_LENGTH)
    first, second = range(count), range(count, 2 * count)
    ends = [(8, WHITE, first), (32, RED, first), (8, RED, second), (32, WHITE, second)]
    long = shot(*(person(depth, shirt, keys=keys) for depth, shirt, keys in ends), keys=2 * count)
    with pytest.warns(RallyflowWarning, match=f"change ends, first by frame {10 * count}"):
        scenes = cast_scenes([long], VIDEO)
    assert [tuple(scene.cast[0].colours[0, 0]) for scene in scenes] == [WHITE, RED]


@given(st.integers(1, 40), st.floats(1, 500))
def test_a_split_shot_keeps_every_frame_and_sighting(keys, most):
    whole = shot(person(8, WHITE, keys=range(keys)), keys=keys)
    parts = list(whole.split(most))
    assert [frame for part in parts for frame in range(part.first_frame, part.first_frame + len(part))] == list(
        range(10 * keys)
    )
    assert sum(len(part.sightings) for part in parts) == keys
    assert all(0 <= seen.frame - part.first_frame < len(part) <= most + 1 for part in parts for seen in part.sightings)
