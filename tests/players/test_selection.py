"""Who gets which slot, from sightings with known answers."""

from dataclasses import replace

import numpy as np
import pytest

from rallyflow.errors import RallyflowWarning
from rallyflow.geometry.camera import Camera
from rallyflow.players.identity import LineUp, identify_players, judge_doubles
from rallyflow.players.paths import best_path, path_costs
from rallyflow.players.schedule import Schedule
from rallyflow.players.selection import line_ups, select_players
from rallyflow.players.sightings import MIN_MERIT, Sighting
from rallyflow.players.standing import guess_places, locate
from rallyflow.video.timeline import Timeline

pytestmark = pytest.mark.filterwarnings("error")
WHITE = (240, 240, 240)
RED = (220, 40, 40)
BLUE = (30, 50, 200)
FENCE = Camera.looking_at((0, -20, 3), (0, 0, 0), 0.9)
BROADCAST = Camera.looking_at((0, -31, 10.5), (0, -2.5, 0), 1.2)
LOW = Camera.looking_at((0, -18, 1.5), (0, 0, 1), 0.7)
TICKS = 30


def box_of(camera, x, y, height=1.7, up=0.0):
    (middle, bottom), (_, top) = camera.project([(x, y, up), (x, y, up + height)])
    return np.array([middle - 0.2 * (bottom - top), top, middle + 0.2 * (bottom - top), bottom])


def person(y, shirt, x=0.0, run=2.0, ticks=range(TICKS), **size):
    """Somebody at a place on the court, who runs `run` metres to and fro. `y` may be a function of the tick."""

    def sightings(camera, has_court):
        last = None
        for tick in ticks:
            box = box_of(camera, x + run * np.sin(tick / 3), y(tick) if callable(y) else y, **size)
            [place], [merit] = (
                locate(camera, box[None], 720) if has_court else guess_places(Camera.uncalibrated(1280, 720), box[None])
            )
            colours = np.array([shirt, (20, 20, 20)], float)
            if merit >= MIN_MERIT:
                yield (last := Sighting(9 * tick, 0.3 * tick, box, box, place, merit, colours, previous=last))

    return sightings


def together(*people, camera=FENCE, court=True):
    return sorted((each for one in people for each in one(camera, court)), key=lambda each: each.frame)


def schedule(ticks=TICKS):
    frames = np.arange(9 * ticks - 8)
    none, still = np.zeros(len(frames), bool), np.tile(np.eye(3), (len(frames), 1, 1))
    return Schedule(Timeline(frames / 30, none, none, still, 30, 1280, 720))


def select(*people, camera=FENCE, court=True, ticks=TICKS):
    return line_ups(
        select_players(together(*people, camera=camera, court=court), schedule(ticks), has_court=court), schedule(ticks)
    )


def shirts(*people, **more):
    [line_up] = select(*people, **more)
    assert all(len(np.unique(looks, axis=0)) == 1 for looks in line_up.looks.values())
    return {slot: tuple(looks[0, 0]) for slot, looks in line_up.looks.items()}


either_way = pytest.mark.parametrize("court", [True, False], ids=["court", "no court"])
any_camera = pytest.mark.parametrize("camera", [FENCE, BROADCAST, LOW], ids=["fence", "broadcast", "low"])


@any_camera
def test_somebody_on_the_court_is_placed_there_and_a_giant_on_the_wall_is_no_player(camera):
    places, fits = locate(camera, np.array([box_of(camera, 3, 12), box_of(camera, 3, 12, height=5)]), 720)
    assert places[0] == pytest.approx((3, 12), abs=0.7)
    assert fits[0] > 0.85 and fits[1] < 0.01


def test_a_player_whose_legs_are_out_of_the_picture_still_fits():
    camera = Camera.looking_at((0, -16, 1.8), (0, 0, 1.8), 0.9)
    box = box_of(camera, 1, -12)
    assert box[3] > 800
    [place], [fit] = locate(camera, box.clip(max=(1280, 720) * 2)[None], 720)
    assert place == pytest.approx((1, -12), abs=1.5) and fit > 0.8


def test_people_who_cross_are_told_apart_by_their_clothes():
    sightings = [replace(each, previous=None) for each in together(person(-10, RED), person(-10, BLUE, run=-2))]
    path = best_path(np.ones(len(sightings)), path_costs(sightings))
    assert len(path) == TICKS and len({tuple(sightings[index].colours[0]) for index in path}) == 1


BYSTANDERS = {
    "line judge": {"y": 18, "x": 4, "run": 0},
    "umpire": {"y": 0, "x": -7, "run": 0, "up": 1.5, "height": 1.3},
    "next court": {"y": 5, "x": 14},
    "ball kid at the post": {"y": 0.5, "x": 7, "run": 0, "height": 1.5},
    "ball kid who runs across": {"y": 1, "ticks": range(4), "height": 1.5},
}


@any_camera
@pytest.mark.parametrize("name", BYSTANDERS)
def test_a_bystander_gets_no_slot(name, camera):
    people = person(-12, WHITE), person(12, RED), person(shirt=BLUE, **BYSTANDERS[name])
    assert shirts(*people, camera=camera) == {0: WHITE, 1: RED}


@any_camera
def test_a_lone_player_does_not_play_against_a_line_judge_or_somebody_on_the_next_court(camera):
    people = person(-12, WHITE), *(person(shirt=BLUE, **BYSTANDERS[name]) for name in ("line judge", "next court"))
    assert shirts(*people, camera=camera) == {0: WHITE}


def test_with_no_court_players_are_those_who_move():
    people = person(-12, WHITE), person(12, RED), person(shirt=BLUE, **BYSTANDERS["line judge"])
    assert shirts(*people, court=False) == {0: WHITE, 1: RED}


@either_way
@pytest.mark.parametrize(("y", "slot"), [(-12, 0), (12, 1)])
def test_a_lone_player_gets_the_slot_of_their_end(y, slot, court):
    assert shirts(person(y, WHITE), court=court) == {slot: WHITE}


@any_camera
def test_four_who_stand_still_are_doubles(camera):
    kits = {WHITE: (2, -12), RED: (-4, 12), BLUE: (-2, -3), (250, 200, 0): (2, 6)}
    people = [person(y, shirt, x, run=0) for shirt, (x, y) in kits.items()]
    assert {shirt: slot % 2 for slot, shirt in shirts(*people, camera=camera).items()} == {
        shirt: int(y > 0) for shirt, (_, y) in kits.items()
    }
    with pytest.warns(RallyflowWarning, match="doubles"):
        assert judge_doubles(select(*people, camera=camera))


@either_way
def test_doubles_with_one_player_out_of_view(court):
    people = person(-12, WHITE), person(12, RED), person(5, BLUE, run=-2)
    found = shirts(*people, court=court)
    assert found[0] == WHITE and {found[1], found[3]} == {RED, BLUE}
    with pytest.warns(RallyflowWarning, match="taken for doubles" if court else "Somebody else"):
        assert judge_doubles(select(*people, court=court)) == court


def test_a_third_player_who_is_there_for_a_while_is_mentioned():
    with pytest.warns(RallyflowWarning, match="only two are followed"):
        assert not judge_doubles(select(person(-12, WHITE), person(12, RED), person(5, BLUE, ticks=range(11))))


def changed_ends(first, second):
    return [*select(person(-12, first), person(12, second)), *select(person(-12, second), person(12, first))]


def test_people_keep_their_numbers_over_a_change_of_ends_and_slots_keep_their_ends():
    assert identify_players(changed_ends(WHITE, RED), 2) == [{0: 0, 1: 1}, {0: 1, 1: 0}]


def test_two_dark_kits_are_told_apart_though_the_far_end_looks_paler():
    """The shirts and shorts of a broadcast's players, before and after they changed ends."""
    colours = [[(19, 24, 55), (21, 49, 83)], [(31, 31, 57), (22, 27, 56)]]
    colours += [[(20, 20, 32), (13, 14, 25)], [(21, 25, 53), (60, 72, 98)]]
    near, far, near_later, far_later = np.array(colours, float)[:, None]
    ends = [(near, far), (near, far), (near_later, far_later), (near, far)]
    identities = identify_players([LineUp(range(9), dict(enumerate(each)), 0) for each in ends], 2)
    assert [each[0] for each in identities] == [0, 0, 1, 0]


def test_players_who_dress_alike_stay_with_their_ends_and_get_a_warning():
    with pytest.warns(RallyflowWarning, match="dressed alike"):
        assert identify_players(changed_ends(WHITE, WHITE), 2) == [{0: 0, 1: 1}] * 2


def test_players_who_walk_past_the_net_trade_slots_there():
    def walk(start):
        return lambda tick: np.interp(tick, (10, 55), (start, -start))

    people = person(walk(-12), WHITE, 5, 0, range(65)), person(walk(12), RED, -5, 0, range(65))
    parts = select(*people, ticks=65)
    identities = identify_players(parts, 2)
    assert (identities[0], identities[-1]) == ({0: 0, 1: 1}, {0: 1, 1: 0})
    assert parts[identities.index(identities[-1])].frames.start == pytest.approx(9 * 32.5, abs=60)
