"""Who gets which slot, from detections with known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import RallyflowWarning
from rallyflow.players.detector import Detection
from rallyflow.players.selection import MAX_WINDOW, select_players, split_evenly
from rallyflow.players.tracklets import link_detections
from rallyflow.skeletons.keypoint_names import ANKLES, HIPS, SHOULDERS, WRISTS
from rallyflow.video.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error")
WHITE = (240, 240, 240)
RED = (220, 40, 40)
BLUE = (30, 50, 200)


def joints(reach, stance, faces_camera):
    world = np.zeros((33, 3))
    left_and_right = np.array([0.5, -0.5]) * (1 if faces_camera else -1)
    for pair, width in [(SHOULDERS, 0.4), (HIPS, 0.25), (ANKLES, stance), (WRISTS, 2 * reach)]:
        world[pair, 0] = width * left_and_right
    return world


def person(depth, shirt, aside=0.0, run=2.0, keys=range(30), moving=0.9, legs=1.0, reach=0.8, stance=0.5):
    """Somebody `depth` metres from a camera 3 m up, who runs `run` metres to and fro and swings a racket."""
    scale = 1280 / depth
    for key in keys:
        feet = np.array([640 + scale * (aside + run * np.sin(key / 3)), 200 + scale * 3])
        yield Detection(
            frame=10 * key,
            time=key / 3,
            hips=feet - (0, scale),
            height=1.7 * scale,
            stabilised_feet=feet,
            stabilised_height=1.7 * scale,
            world=joints(reach, stance, faces_camera=depth > 20),
            colours=np.array([shirt, (20, 20, 20)], float),
            confidence=0.7,
            foreground_share=moving,
            legs_in_frame=legs,
        )


def together(*people):
    return sorted((detection for one in people for detection in one), key=lambda detection: detection.frame)


def timeline(keys=30, cuts=()):
    frames = np.arange(10 * keys)
    still = np.tile(np.eye(3), (len(frames), 1, 1))
    return Timeline(frames / 30, np.zeros(len(frames), bool), np.isin(frames, cuts), still, 30, 1280, 720)


def depths_of(selection):
    return {slot: round(1.7 * 1280 / np.median(player.heights)) for slot, player in selection.players.items()}


def depths(*people):
    (selection,) = select_players(together(*people), timeline())
    return depths_of(selection)


def test_people_who_cross_are_told_apart_by_their_clothes():
    tracklets = link_detections(together(person(10, RED), person(10, BLUE, run=-2)))
    assert [len(tracklet) for tracklet in tracklets] == [30, 30]
    assert all(len(np.unique(tracklet.colours, axis=0)) == 1 for tracklet in tracklets)


def test_a_shirt_whose_front_and_back_differ_is_one_person():
    front = [*range(5, 9), *range(20, 24)]
    back = [key for key in range(30) if key not in front]
    (tracklet,) = link_detections(together(person(10, RED, keys=front), person(10, BLUE, keys=back)))
    assert len(tracklet) == 30


@pytest.mark.parametrize(
    "bystander",
    [
        {"depth": 36, "run": 0.1, "moving": 0.4, "reach": 0.45},
        {"depth": 20, "aside": -7, "run": 0, "moving": 0.2},
        {"depth": 25, "aside": 12},
        {"depth": 3, "run": 0.5, "legs": 0.0, "reach": 0.4, "stance": 0.2},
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


def test_each_segment_has_its_own_players():
    before, after = range(15), range(15, 30)
    people = [person(8, WHITE, keys=before), person(32, RED, keys=before), person(32, BLUE, keys=after)]
    selections = select_players(together(*people), timeline(cuts=[150]))
    assert [selection.frames for selection in selections] == [range(150), range(150, 300)]
    assert [depths_of(selection) for selection in selections] == [{0: 8, 1: 32}, {1: 32}]


def test_a_long_segment_is_split_into_windows_and_a_change_of_ends_is_reported():
    count = round(3 * MAX_WINDOW)
    first, second = range(count), range(count, 2 * count)
    ends = [(8, WHITE, first), (32, RED, first), (8, RED, second), (32, WHITE, second)]
    detections = together(*(person(depth, shirt, keys=keys) for depth, shirt, keys in ends))
    with pytest.warns(RallyflowWarning, match=f"change ends, first by frame {10 * count}"):
        selections = select_players(detections, timeline(2 * count))
    assert [tuple(selection.players[0].colours[0, 0]) for selection in selections] == [WHITE, RED]


@given(st.integers(0, 1000), st.integers(1, 400), st.floats(1, 500))
def test_windows_hold_every_frame_once(first, length, max_length):
    frames = range(first, first + length)
    windows = split_evenly(frames, max_length)
    assert [frame for window in windows for frame in window] == list(frames)
    assert all(0 < len(window) <= max_length + 1 for window in windows)
