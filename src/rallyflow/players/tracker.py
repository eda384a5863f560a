"""Go once through a window of play: sight the people at each tick, and pose those who are due.

Who plays is known only at the window's end, when its pictures are gone. So whoever is likely to play is posed.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from rallyflow.court.cameras import CourtCameras
from rallyflow.geometry.boxes import centres, heights
from rallyflow.geometry.camera import Camera
from rallyflow.players.blazepose import BlazePose
from rallyflow.players.detector import is_one_person
from rallyflow.players.landmarks import MIN_CONFIDENCE, Crop, Landmarks
from rallyflow.players.poses import SLOTS
from rallyflow.players.schedule import REST_S, TICK_S, Hit, Schedule
from rallyflow.players.sightings import MIN_MERIT, Sighting, View, link_costs
from rallyflow.skeletons.keypoint_names import KNEES
from rallyflow.video.frame import Frame

MAX_LINK_COST = 2.0
"""The highest cost of linking a sighting to a known person. One that costs more is somebody new."""
SAME_PLACE = 0.5
"""The share of a link's cost that is left where a sighting lies in a person's expected box, however rough it is."""
MAX_UNSEEN_S = 1.0
"""Seconds without a sighting after which a person is forgotten."""
MEMORY = 0.3
"""The weight of the newest value in a person's running means."""
MIN_LIKELY = 0.2
"""The share of the best merit at their end that a second person there needs to be posed."""
OTHER_END = 3.0
"""Box heights by which somebody who is not at a hit's end must be nearer to the ball, to be taken for its hitter."""
UNREADABLE = 0.4
"""The share of their merit that is left to somebody whom the pose model cannot read: a tiny player, or a post."""
FRESH_S = 0.15
"""Seconds for which a pose gives a better crop than a detector's box does."""
GOOD_SHARE = 0.65
"""The share of a person's usual confidence from which no second crop is tried."""
GATE = 0.5
"""Box heights by which a pose's middle may differ from where the person is expected."""
MAX_HEIGHT_RATIO = 1.6
"""A pose that is this many times larger or smaller than expected is somebody else's, or false."""
LUNGE_LEAN = np.radians(25)
"""Radians by which a second crop is turned the way that the person runs, in case they lunge."""


@dataclass(eq=False)
class Person:
    """Somebody who is followed: where to look for their joints, and whether what is found there is theirs."""

    sighting: Sighting
    """The person's latest sighting."""
    merit: float
    """The running mean of the merits of the person's sightings."""
    box: np.ndarray
    """(4,) the person's box in pixels, when they were last sighted or posed."""
    box_time: float
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """(2,) the velocity of the person's box, in pixels a second."""
    pose: Landmarks | None = None
    """The person's latest pose; None before the first."""
    pose_time: float = -np.inf
    try_time: float = -np.inf
    """The time in seconds at which the pose model was last run on the person."""
    confidence: float = 0.0
    """The running mean of the confidences of the person's poses."""
    found_share: float = 1.0
    """The running share of tries in which the pose model finds the person."""

    def credit(self, *, has_court: bool) -> float:
        """The share of the person's merit that is left to them, by how often the pose model finds them.

        With no court it alone vouches for them, and somebody with no knee in the picture is a close-up.
        """
        if has_court:
            return max(self.found_share, UNREADABLE)
        return self.found_share if self.pose and self.pose.in_frame[KNEES].any() else 0.0

    def middle(self, time: float) -> np.ndarray:
        """(2,) the pixel at which the centre of the person's box is expected at this time."""
        return centres(self.box) + self.velocity * min(time - self.box_time, TICK_S)

    def take(self, sighting: Sighting) -> None:
        """Update the person from a new sighting. A fresh pose still places them better."""
        if not self._is_fresh(sighting.time):
            self.velocity = (centres(sighting.box) - centres(self.box)) / (sighting.time - self.box_time)
            self.box, self.box_time = sighting.box, sighting.time
        self.merit += MEMORY * (sighting.merit - self.merit)
        sighting.previous, self.sighting = self.sighting, sighting

    def find_pose(self, frame: Frame, model: BlazePose, nearer: list[Landmarks]) -> Landmarks | None:
        """The person's joints in a frame, from one crop or two, out of which `nearer` people are masked."""
        self.try_time = time = frame.time
        crop = self._first_crop(time).with_occluders(nearer)
        poses = [first := model.predict(frame, crop)]
        is_good = first.confidence >= GOOD_SHARE * self.confidence and crop.fits(first)
        if not (is_good and self._accepts(first, time)) and self.found_share >= UNREADABLE:
            poses.append(model.predict(frame, self._second_crop(time, crop, first).with_occluders(nearer)))
        best = max(
            (pose for pose in poses if self._accepts(pose, time)), key=lambda pose: pose.confidence, default=None
        )
        weight = MEMORY if self.pose else 1
        self.found_share += weight * (bool(best) - self.found_share)
        if best:
            if self.pose and self._is_fresh(time):
                self.velocity += MEMORY * ((best.hips - self.pose.hips) / (time - self.pose_time) - self.velocity)
            self.confidence += weight * (best.confidence - self.confidence)
            self.pose, self.pose_time, self.box, self.box_time = best, time, best.box, time
        return best

    def _is_fresh(self, time: float) -> bool:
        return time - self.pose_time <= FRESH_S

    def _first_crop(self, time: float) -> Crop:
        if self.pose and self._is_fresh(time):
            return replace(self.pose.crop(), centre=self.pose.hips + self.velocity * (time - self.pose_time))
        return replace(Crop.around(self.box), centre=self.middle(time))

    def _second_crop(self, time: float, tried: Crop, found: Landmarks) -> Crop:
        """A mirrored crop for a second try: fitted to the first pose, or else leaning where the person was sighted."""
        if self._accepts(found, time) and not tried.fits(found):
            return replace(found.crop(), mirrored=True)
        box, ahead = self.sighting.box, self.velocity * min(time - self.sighting.time, TICK_S)
        lean = 0.0 if tried.lean else LUNGE_LEAN * np.sign(self.velocity[0])
        return Crop(centres(box) + ahead, Crop.around(box).side, lean, mirrored=True)

    def _accepts(self, pose: Landmarks, time: float) -> bool:
        height = heights(self.box)
        return bool(
            pose.confidence >= MIN_CONFIDENCE
            and np.hypot(*(centres(pose.box) - self.middle(time))) < GATE * height
            and abs(np.log(heights(pose.box) / height)) < np.log(MAX_HEIGHT_RATIO)
        )


def follow_people(
    frames: Iterable[Frame], schedule: Schedule, cameras: CourtCameras | None, model: BlazePose
) -> list[Sighting]:
    """The sightings in order of time, with their poses. `frames` are those of `schedule.rows`.

    `cameras` has a court in some of the window's frames, or else is None.
    """
    timeline, sightings, has_court = schedule.timeline, [], cameras is not None
    window = range(timeline.first_frame, timeline.first_frame + len(timeline))
    people: list[Person] = []
    likely: list[Person] = []
    for frame in frames:
        row, view = frame.index - timeline.first_frame, None
        if schedule.is_tick[row]:
            view = View(frame, _nearest_camera(cameras, frame.index, window), timeline.camera_motion[row])
            people = _match(people, view.people(), frame.time)
            likely = _likely(people, has_court=has_court)
        _pose(_due(likely, schedule, row, has_court=has_court), likely, frame, model)
        for person in people:
            if person.pose and person.pose_time == frame.time:
                _keep_pose(person, person.pose, frame, view)
            if person.sighting.frame == frame.index:
                person.sighting.merit *= person.credit(has_court=has_court)
                sightings.append(person.sighting)
    return sightings


def _nearest_camera(cameras: CourtCameras | None, frame: int, window: range) -> Camera | None:
    if cameras is None:
        return None
    seen = cameras.seen_among(window)
    return cameras.at(int(seen[np.abs(seen - frame).argmin()]))


def _match(people: list[Person], sightings: list[Sighting], time: float) -> list[Person]:
    """Everybody who is followed once these sightings are shared out: the known people, and the new ones."""
    people, taken = [person for person in people if time - person.sighting.time <= MAX_UNSEEN_S], set()
    if people and sightings:
        costs = link_costs([person.sighting for person in people], sightings).clip(max=MAX_LINK_COST)
        expected = np.array([person.box + np.tile(person.middle(time) - centres(person.box), 2) for person in people])
        costs[is_one_person(expected[:, None], np.array([each.box for each in sightings]))] *= SAME_PLACE
        for known, seen in zip(*linear_sum_assignment(costs), strict=True):
            if costs[known, seen] < MAX_LINK_COST:
                people[known].take(sightings[seen])
                taken.add(sightings[seen])
    return people + [Person(each, each.merit, each.box, time) for each in sightings if each not in taken]


def _likely(people: list[Person], *, has_court: bool) -> list[Person]:
    """The people who may be players: the best two at each end, or with no court the best four by merit and size."""
    if not has_court:
        readable = (person for person in people if person.pose or person.found_share)
        return sorted(readable, key=lambda person: -person.merit * heights(person.box))[: len(SLOTS)]
    ranked = sorted(people, key=lambda person: -person.merit)
    ends = ([person for person in ranked if (person.sighting.place[1] > 0) == is_far] for is_far in (False, True))
    return [person for end in ends for person in end[:2] if person.merit >= MIN_LIKELY * end[0].merit]


def _due(likely: list[Person], schedule: Schedule, row: int, *, has_court: bool) -> list[Person]:
    """Who is to be posed in a row. At a tick that includes a player whom the detector has just missed."""
    if schedule.hits is None or not likely:
        return likely
    time = float(schedule.timeline.time[row])

    def is_due(person: Person) -> bool:
        is_missed = person.sighting.time < time and time - person.pose_time < REST_S + FRESH_S
        is_rested = time - person.try_time > REST_S - TICK_S / 2
        return bool(schedule.is_tick[row] and (is_missed or is_rested))

    def distance(hit: Hit, person: Person) -> float:
        is_other_end = has_court and (person.sighting.place[1] > 0) != hit.is_far
        doubt = OTHER_END * is_other_end - np.log(person.merit * person.credit(has_court=has_court) + MIN_MERIT)
        return float(np.hypot(*(person.middle(time) - hit.pixel)) / heights(person.box) + doubt)

    hitters = [min(likely, key=partial(distance, hit)) for hit in schedule.hits_due(row)]
    return [person for person in likely if person in hitters or is_due(person)]


def _pose(due: list[Person], likely: list[Person], frame: Frame, model: BlazePose) -> None:
    """Pose those who are due, the nearest first, and before them any player who would spoil their crop."""
    crops = [Crop.around(person.box) for person in due]
    in_front = [each for each in likely if each not in due and any(crop.is_behind(each.box) for crop in crops)]
    nearer: list[Landmarks] = []
    for person in sorted(due + in_front, key=lambda person: -heights(person.box)):
        if pose := person.find_pose(frame, model, nearer):
            nearer.append(pose)


def _keep_pose(person: Person, pose: Landmarks, frame: Frame, view: View | None) -> None:
    """Store a pose with the person's sighting. At a tick, it stands for a sighting that the detector missed."""
    if view and person.sighting.frame != frame.index:
        for sighting in view.sightings(pose.box.clip(0, np.tile(frame.size, 2))[None], np.array([pose.confidence])):
            person.take(sighting)
    person.sighting.poses[frame.index] = pose
