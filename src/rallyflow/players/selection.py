"""Player selection: which tracklets are the players, and which slot each gets.

Every guess at who is playing is in this module. None needs a court: a person's own height is the ruler.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rallyflow.errors import warn
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import unit
from rallyflow.players.detector import KEY_INTERVAL, Detection
from rallyflow.players.landmarks import SAME_CLOTHES
from rallyflow.players.poses import FAR, NEAR, SECOND_FAR, SECOND_NEAR
from rallyflow.players.tracklets import Tracklet, link_detections
from rallyflow.skeletons.keypoint_names import ANKLES, BLAZEPOSE_HEIGHT, HIPS, SHOULDERS, WRISTS
from rallyflow.video.timeline import Timeline

MAX_WINDOW = 30.0
"""Seconds for which one selection holds. Linking costs the square of this, and over longer players may change ends."""

# What is measured of a tracklet.
REACH_QUANTILE = 0.9
"""The quantile of the wrists' distance from the hips that shows a swing, if there is any."""
STANCE_QUANTILE = 0.8
"""The quantile of the distance between the feet that shows them set wide."""
SPEED_QUANTILE = 0.7
"""The quantile of a person's speeds that shows their quicker stretches."""
SPEED_INTERVAL = 0.9
"""Seconds over which a speed is measured, so that the detections' jitter is lost."""

# A tracklet's score is a product of factors from 0 to 1. Each runs linearly between two values of a measure.
IDLE_REACH = 0.45
"""Metres from the hips to a wrist, for arms that hang."""
SWING_REACH = 0.65
"""Metres from the hips to a wrist, for arms that swing."""
IDLE_STANCE = 0.25
"""Metres between the feet of a bystander."""
READY_STANCE = 0.5
"""Metres between the feet of a player who waits for the ball."""
IDLE_FACTOR = 0.08
"""The factor for idle arms and feet: walking about earns too little for a doubles partner."""
READY_FACTOR = 0.6
"""The factor for a ready stance with no swing. A line judge may stand so too."""
SLOW_SPEED = 0.2
"""Body heights a second, of a person who shuffles."""
RUNNING_SPEED = 0.7
"""Body heights a second, of a person who runs."""
SLOW_FACTOR = 0.5
"""The factor for a person who does not run, as a server may not."""
NO_LEGS_FACTOR = 0.05
"""The factor for a person whose legs are out of the picture: a close-up, or a spectator in front."""
ON_COURT_OFFSET = 4.5
"""Metres from the camera's line of sight within which a player mostly stays."""
OFF_COURT_OFFSET = 9.0
"""Metres from that line from which there are only bystanders."""
OFF_COURT_FACTOR = 0.03
"""The factor for a person that far out."""
SIDE_VIEW_MARGIN = 1.3
"""The court reaches at least this many times the most conspicuous person's offset, which is large in a side view."""

# Singles.
MIN_PLAYER_SCORE = 0.06
"""The score that the best person needs to be a player. In a rally both players have 0.3 to 1."""
MIN_OPPONENT_SCORE = 0.02
"""The score that their opponent needs: a receiver may hardly move."""
MIN_OPPONENT_DISTANCE = 5.0
"""Metres that lie between opponents most of the time. A longer lens than the guessed one only adds to it."""
SPECTATOR_STANCE = 0.3
"""Metres between the feet under which a person who neither swings nor runs is only watching."""
TURNED_AWAY_SHARE = 0.75
"""The share of the time from which a person counts as having their back to the other player."""
TURNED_AWAY_FACTOR = 0.25
"""The factor on an opponent's score if either has their back to the other."""
LONE_FAR_HEIGHT = 0.17
"""A lone player who is smaller than this share of the picture's shorter side is at the far end."""

# Doubles.
MIN_NEAR_PARTNER_SCORE = 0.1
"""The score that each of a pair needs at the near end."""
MIN_FAR_PARTNER_SCORE = 0.05
"""The score that each of a pair needs at the far end."""
MIN_THIRD_PLAYER_SCORE = 0.6
"""The score that makes doubles of only three people. Far line judges reach 0.15."""
DOUBTFUL_THIRD_SCORE = 0.3
"""The score from which a third person who gets no slot is worth a warning."""
MIN_DOUBLES_SHARE = 1 / 3
"""The share of the frames with players that must have over two for a clip to be doubles. In fewer, somebody passes."""

Players = dict[int, Tracklet]
"""Tracklets by slot."""


@dataclass(frozen=True)
class Selection:
    """The players of a window of frames, which has no cut in it."""

    frames: range
    players: Players


@dataclass(frozen=True)
class _Candidate:
    """A tracklet with the measures by which it is judged."""

    tracklet: Tracklet
    score: float
    """From 0 to 1: how much the person behaves like a player."""
    offset: float
    """Metres to the right of the camera's line of sight."""
    depth: float
    """Metres along that line."""
    height: float
    """Pixels."""
    facing_share: float
    """The share of the time in which they face the camera."""
    is_watching: bool
    """Whether they neither swing, run nor stand ready."""


def select_players(detections: list[Detection], timeline: Timeline) -> list[Selection]:
    """A selection for each window, in order, which together hold every frame of the timeline."""
    camera = Camera.uncalibrated(timeline.width, timeline.height)
    windows = [window for part in timeline.segments() for window in split_evenly(part, MAX_WINDOW * timeline.fps)]
    detection_frames = [detection.frame for detection in detections]
    rankings = []
    for window in windows:
        rows = slice(bisect_left(detection_frames, window.start), bisect_left(detection_frames, window.stop))
        rankings.append(_rank(link_detections(detections[rows]), len(window) / timeline.fps, camera))

    def frames_with(players_by_window: list[Players]) -> int:
        return sum(len(window) for window, players in zip(windows, players_by_window, strict=True) if players)

    singles = [_select_singles(ranked, min(timeline.width, timeline.height)) for ranked in rankings]
    doubles = [_select_doubles(ranked) for ranked in rankings]
    chosen = singles
    if frames_with(doubles) > MIN_DOUBLES_SHARE * frames_with(singles):
        chosen = [four or two for four, two in zip(doubles, singles, strict=True)]
        warn(
            "More than two people play, so this is taken for doubles and has four slots. Partners who dress alike may "
            "trade slots where one passes in front of the other."
        )
    elif any(map(_may_be_doubles, rankings)):
        warn(
            "Somebody else moves like a player, but only two are followed. If this is doubles, some hits will have no "
            "player or the wrong one. Film with all four in view."
        )
    selections = [Selection(window, players) for window, players in zip(windows, chosen, strict=True)]
    _warn_of_changed_ends(selections)
    return selections


def split_evenly(frames: range, max_length: float) -> list[range]:
    """The fewest parts of equal length, to within a frame, that are no longer than `max_length` frames."""
    count = int(np.ceil(len(frames) / max_length))
    edges = frames.start + np.linspace(0, len(frames), count + 1).round().astype(int)
    return [range(start, stop) for start, stop in pairwise(edges)]


def _rank(tracklets: list[Tracklet], duration: float, camera: Camera) -> list[_Candidate]:
    """The candidates of a window of `duration` seconds, best first."""
    if not tracklets:
        return []
    candidates = [_measure(tracklet, duration, camera) for tracklet in tracklets]
    conspicuous = max(candidates, key=lambda candidate: candidate.score * candidate.height)
    widening = max(SIDE_VIEW_MARGIN * abs(conspicuous.offset) / ON_COURT_OFFSET, 1)
    scored = []
    for candidate in candidates:
        offset = abs(candidate.offset) / widening
        on_court = float(np.interp(offset, (ON_COURT_OFFSET, OFF_COURT_OFFSET), (1, OFF_COURT_FACTOR)))
        scored.append(replace(candidate, score=candidate.score * on_court))
    return sorted(scored, key=lambda candidate: -candidate.score)


def _measure(tracklet: Tracklet, duration: float, camera: Camera) -> _Candidate:
    """A candidate, scored by how much of the time they move, whole in the picture, as an athlete does."""
    world = np.array([detection.world for detection in tracklet.detections])
    reach = np.quantile(np.linalg.norm(world[:, WRISTS], axis=2).max(axis=1), REACH_QUANTILE)
    # Along the line of the hips, so that a walker's stride does not count.
    stances = np.abs(np.vecdot(_right_to_left(world, ANKLES), unit(_right_to_left(world, HIPS))))
    stance = np.quantile(stances, STANCE_QUANTILE)
    speed = _speed(tracklet)

    key_frames = max(duration / KEY_INTERVAL, 1)
    moves = min(tracklet.foreground_shares.sum() / key_frames, 1)
    legs_in_frame = np.mean([detection.legs_in_frame for detection in tracklet.detections])
    has_legs = np.interp(legs_in_frame, (0, 1), (NO_LEGS_FACTOR, 1))
    swings = np.interp(reach, (IDLE_REACH, SWING_REACH), (IDLE_FACTOR, 1))
    stands_ready = np.interp(stance, (IDLE_STANCE, READY_STANCE), (IDLE_FACTOR, READY_FACTOR))
    runs = np.interp(speed, (SLOW_SPEED, RUNNING_SPEED), (SLOW_FACTOR, 1))

    height = float(np.median(tracklet.heights))
    offsets = BLAZEPOSE_HEIGHT * (tracklet.hips[:, 0] - camera.centre[0]) / tracklet.heights
    return _Candidate(
        tracklet,
        score=float(moves * has_legs * max(swings, stands_ready) * runs),
        offset=float(np.median(offsets)),
        depth=BLAZEPOSE_HEIGHT * camera.focal[1] / height,
        height=height,
        facing_share=float(np.mean(_right_to_left(world, SHOULDERS)[:, 0] > 0)),
        is_watching=bool(speed < SLOW_SPEED and stance < SPECTATOR_STANCE and reach < SWING_REACH),
    )


def _right_to_left(world: np.ndarray, pair: list[int]) -> np.ndarray:
    """(detections, 3) metres from the right joint of a pair to the left one."""
    left, right = pair
    return world[:, left] - world[:, right]


def _speed(tracklet: Tracklet) -> float:
    """Body heights a second, in the person's quicker stretches."""
    times = tracklet.times
    later = np.searchsorted(times, times + SPEED_INTERVAL).clip(max=len(times) - 1)
    distances = np.linalg.norm(tracklet.stabilised_feet[later] - tracklet.stabilised_feet, axis=1)
    speeds = distances / np.maximum(times[later] - times, SPEED_INTERVAL)
    return float(np.quantile(speeds, SPEED_QUANTILE) / np.median(tracklet.stabilised_heights))


def _select_singles(ranked: list[_Candidate], shorter_side: int) -> Players:
    """The best candidate and the best one across the net, where there are such."""
    if not ranked or ranked[0].score < MIN_PLAYER_SCORE:
        return {}
    best, *others = ranked
    scores = [_opponent_score(other, best) for other in others]
    if max(scores, default=0) >= MIN_OPPONENT_SCORE:
        near, far = _nearest_first(best, others[np.argmax(scores)])
        return {NEAR: near.tracklet, FAR: far.tracklet}
    return {FAR if best.height < LONE_FAR_HEIGHT * shorter_side else NEAR: best.tracklet}


def _opponent_score(other: _Candidate, player: _Candidate) -> float:
    """The other's score as the player's opponent: 0 if they only watch, or are at the same end."""
    distance = np.hypot(other.offset - player.offset, other.depth - player.depth)
    if other.is_watching or distance < MIN_OPPONENT_DISTANCE:
        return 0.0
    near, far = _nearest_first(other, player)
    turned_away = near.facing_share > TURNED_AWAY_SHARE or far.facing_share < 1 - TURNED_AWAY_SHARE
    return other.score * (TURNED_AWAY_FACTOR if turned_away else 1.0)


def _nearest_first(*candidates: _Candidate) -> list[_Candidate]:
    """The candidates by distance. From any camera above the ground, nearer feet are lower in the picture."""
    return sorted(candidates, key=lambda candidate: -np.median(candidate.tracklet.stabilised_feet[:, 1]))


def _select_doubles(ranked: list[_Candidate]) -> Players:
    """Three or four players, the better of each pair in the lower slot, or none if this is not doubles."""
    near, far = _pairs(ranked)
    players = dict(zip((NEAR, SECOND_NEAR), near, strict=False)) | dict(zip((FAR, SECOND_FAR), far, strict=False))
    is_doubles = len(players) == 4 or (len(players) == 3 and ranked[2].score >= MIN_THIRD_PLAYER_SCORE)
    return players if is_doubles else {}


def _may_be_doubles(ranked: list[_Candidate]) -> bool:
    near, _ = _pairs(ranked)
    return len(ranked) > 2 and (ranked[2].score >= DOUBTFUL_THIRD_SCORE or len(near) == 2)


def _pairs(ranked: list[_Candidate]) -> tuple[list[Tracklet], list[Tracklet]]:
    """Up to two players at the near end and two at the far one. Those at the far end mostly face the camera."""
    near = [one.tracklet for one in ranked if one.facing_share < 0.5 and one.score >= MIN_NEAR_PARTNER_SCORE]
    far = [one.tracklet for one in ranked if one.facing_share >= 0.5 and one.score >= MIN_FAR_PARTNER_SCORE]
    return near[:2], far[:2]


def _warn_of_changed_ends(selections: list[Selection]) -> None:
    played = [selection for selection in selections if {NEAR, FAR} <= selection.players.keys()]
    for before, after in pairwise(played):
        if _changed_ends(before.players, after.players):
            warn(
                f"The players seem to change ends, first by frame {after.frames.start}. 'near' and 'far' name the ends "
                "of the court. To keep each with one person, make a clip of each stretch with start and end in "
                "clips.tsv."
            )
            return


def _changed_ends(before: Players, after: Players) -> bool:
    """Whether the clothes of the near and the far player match clearly better when they are swapped."""

    def distance(slot: int, earlier_slot: int) -> float:
        return before[earlier_slot].colour_distance(np.median(after[slot].colours, axis=0))

    swapped = distance(NEAR, FAR) + distance(FAR, NEAR)
    kept = distance(NEAR, NEAR) + distance(FAR, FAR)
    return swapped + SAME_CLOTHES < kept
