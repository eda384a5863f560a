"""Who gets which slot, from detections with known answers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.players.detector import Detection
from rallyflow.players.identity import identify_players
from rallyflow.players.selection import MAX_WINDOW, select_players, split_evenly
from rallyflow.players.standing import locate
from rallyflow.players.tracklets import link_detections
from rallyflow.video.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error")
WHITE = (240, 240, 240)
RED = (220, 40, 40)
BLUE = (30, 50, 200)


CAMERA = Camera.looking_at((0, -20, 3), (0, 0, 3), 1.0)


def person(depth, shirt, aside=0.0, run=2.0, keys=range(30), moving=0.9, legs=1.0, up=0.0):
    """Somebody `depth` metres from a camera 20 m behind the net, who runs `run` metres to and fro."""
    for key in keys:
        ahead = depth(key) if callable(depth) else depth
        feet, height = CAMERA.project([aside + run * np.sin(key / 3), ahead - 20, up]), 1.7 * 1280 / ahead
        place, fit = locate(CAMERA, feet, height)
        detection = Detection(
            frame=10 * key,
            time=key / 3,
            hips=feet - (0, height / 2),
            height=height,
            stabilised_feet=feet,
            stabilised_height=height,
            colours=np.array([shirt, (20, 20, 20)], float),
            confidence=0.7,
            foreground_share=moving,
            place=place,
            fit=fit,
            faces_camera=ahead > 20,
        )
        yield detection, legs


def together(*people, court=True):
    detections = [each if court else replace(each, place=None, fit=legs) for one in people for each, legs in one]
    return sorted(detections, key=lambda detection: detection.frame)


def timeline(keys=30, cuts=()):
    frames = np.arange(10 * keys)
    still = np.tile(np.eye(3), (len(frames), 1, 1))
    return Timeline(frames / 30, np.zeros(len(frames), bool), np.isin(frames, cuts), still, 30, 1280, 720)


def depths_of(selection):
    return {slot: round(1.7 * 1280 / np.median(player.heights)) for slot, player in selection.players.items()}


def depths(*people, court=True):
    (selection,) = select_players(together(*people, court=court), timeline())
    return depths_of(selection)


either_way = pytest.mark.parametrize("court", [True, False], ids=["court", "no court"])


def test_people_who_cross_are_told_apart_by_their_clothes():
    tracklets = link_detections(together(person(10, RED), person(10, BLUE, run=-2)))
    assert [len(tracklet) for tracklet in tracklets] == [30, 30]
    assert all(len(np.unique(tracklet.colours, axis=0)) == 1 for tracklet in tracklets)


def test_a_shirt_whose_front_and_back_differ_is_one_person():
    front = [*range(5, 9), *range(20, 24)]
    back = [key for key in range(30) if key not in front]
    (tracklet,) = link_detections(together(person(10, RED, keys=front), person(10, BLUE, keys=back)))
    assert len(tracklet) == 30


BYSTANDERS = {
    "line judge": {"depth": 38, "run": 0.1, "moving": 0.2},
    "umpire": {"depth": 20, "aside": -7, "run": 0, "moving": 0.2, "up": 1.5},
    "next court": {"depth": 25, "aside": 12},
    "spectator": {"depth": 1.5, "run": 0.2, "legs": 0.0},
    "ball kid": {"depth": 21, "keys": range(4)},
}


@either_way
@pytest.mark.parametrize("name", BYSTANDERS)
def test_a_bystander_gets_no_slot(name, court):
    bystander = person(shirt=BLUE, **BYSTANDERS[name])
    assert depths(person(8, WHITE), person(32, RED), bystander, court=court) == {0: 8, 1: 32}


def test_a_picture_of_a_person_on_the_far_wall_is_too_large_to_stand_on_the_court():
    feet = CAMERA.project([0, 12, 0])
    place, fit = locate(CAMERA, feet, 1.7 * 1280 / 32)
    assert place == pytest.approx((0, 12), abs=0.6) and fit > 0.9
    assert locate(CAMERA, feet, 3 * 1.7 * 1280 / 32)[1] < 0.01


def test_a_lone_player_does_not_play_against_somebody_on_the_next_court_or_in_the_stand():
    assert depths(person(8, WHITE), person(32, RED, aside=12), person(45, BLUE, up=3)) == {0: 8}


@either_way
def test_a_receiver_who_hardly_moves_is_still_the_opponent(court):
    assert depths(person(8, WHITE), person(32, RED, run=0, moving=0.2), court=court) == {0: 8, 1: 32}


@either_way
@pytest.mark.parametrize(("depth", "slot"), [(8, 0), (32, 1)])
def test_a_lone_player_gets_the_slot_of_their_end(depth, slot, court):
    assert depths(person(depth, WHITE), court=court) == {slot: depth}


@either_way
def test_doubles_with_one_player_out_of_view(court):
    people = person(8, WHITE), person(32, RED), person(23, BLUE, run=-2, moving=0.8)
    with pytest.warns(RallyflowWarning, match="doubles"):
        assert depths(*people, court=court) == {0: 8, 1: 32, 3: 23}


@either_way
def test_a_doubtful_third_player_is_mentioned(court):
    with pytest.warns(RallyflowWarning, match="only two are followed"):
        assert depths(person(8, WHITE), person(32, RED), person(23, BLUE, moving=0.4), court=court) == {0: 8, 1: 32}


def test_each_segment_has_its_own_players():
    before, after = range(15), range(15, 30)
    people = [person(8, WHITE, keys=before), person(32, RED, keys=before), person(32, BLUE, keys=after)]
    selections = select_players(together(*people), timeline(cuts=[150]))
    assert [selection.frames for selection in selections] == [range(150), range(150, 300)]
    assert [depths_of(selection) for selection in selections] == [{0: 8, 1: 32}, {1: 32}]


def changed_ends(shirts, court=True):
    count = round(3 * MAX_WINDOW)
    first, second = range(count), range(count, 2 * count)
    ends = [(8, shirts[0], first), (32, shirts[1], first), (8, shirts[1], second), (32, shirts[0], second)]
    people = (person(depth, shirt, keys=keys) for depth, shirt, keys in ends)
    return select_players(together(*people, court=court), timeline(2 * count))


@either_way
def test_people_keep_their_numbers_over_a_change_of_ends_and_slots_keep_their_ends(court):
    selections = changed_ends((WHITE, RED), court)
    assert [depths_of(selection) for selection in selections] == [{0: 8, 1: 32}] * 2
    assert identify_players([each.line_up for each in selections], 2) == [{0: 0, 1: 1}, {0: 1, 1: 0}]


def test_players_who_dress_alike_stay_with_their_ends_and_get_a_warning():
    with pytest.warns(RallyflowWarning, match="dressed alike"):
        assert identify_players([each.line_up for each in changed_ends((WHITE, WHITE))], 2) == [{0: 0, 1: 1}] * 2


def test_players_who_walk_past_the_net_trade_slots_there():
    def walk(start, end):
        return lambda key: np.interp(key, (15, 60), (start, end))

    people = person(walk(8, 32), WHITE, 3, 0.5, range(75)), person(walk(32, 8), RED, -3, 0.5, range(75))
    before, after = select_players(together(*people), timeline(75))
    assert before.frames.stop == pytest.approx(375, abs=30)
    assert identify_players([before.line_up, after.line_up], 2) == [{0: 0, 1: 1}, {0: 1, 1: 0}]


@given(st.integers(0, 1000), st.integers(1, 400), st.floats(1, 500))
def test_windows_hold_every_frame_once(first, length, max_length):
    frames = range(first, first + length)
    windows = split_evenly(frames, max_length)
    assert [frame for window in windows for frame in window] == list(frames)
    assert all(0 < len(window) <= max_length + 1 for window in windows)
