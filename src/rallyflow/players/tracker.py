"""Track the people through a window of play in one pass: detect them a few times a second, and pose them.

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
"""The highest cost of linking a detection to a tracked person. One that costs more is somebody new."""
SAME_PLACE = 0.5
"""The factor on the cost of linking a detection to a tracked person, where it lies in their predicted box."""
MAX_UNSEEN_S = 1.0
"""Seconds without a detection after which a tracked person is forgotten."""
MEMORY = 0.3
"""The weight of the newest value in a tracked person's exponential moving averages."""
MIN_LIKELY = 0.2
"""The share of the best score as a player at one end of the court that a second person there needs to be posed."""
OTHER_END = 3.0
"""Box heights by which somebody who is not at a hit's end must be nearer to the ball, to be taken for its hitter."""
UNREADABLE = 0.4
"""The factor on the score as a player of somebody whom the pose model cannot read: a tiny player, or a post."""
FRESH_S = 0.15
"""Seconds for which a person's last pose gives a better crop for the pose model than the detector's box does."""
GOOD_SHARE = 0.65
"""The share of a person's usual pose confidence from which the pose model is not run on a second crop."""
GATE = 0.5
"""Box heights by which a pose's middle may differ from where the person is expected."""
MAX_HEIGHT_RATIO = 1.6
"""The ratio of a pose's height to the person's expected one, or its inverse, from which the pose is rejected."""
LUNGE_LEAN = np.radians(25)
"""Radians by which the pose model's second crop is rotated the way that the person runs, in case they lunge."""


@dataclass(eq=False)
class Person:
    """A tracked person: where to look for their joints, and whether the pose that is found there is theirs."""

    sighting: Sighting
    """The tracked person's latest detection."""
    merit: float
    """The moving average of the person's score as a player, from 0 to 1."""
    box: np.ndarray
    """(4,) the person's box in pixels, when they were last detected or posed."""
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
    """The moving average of the share of tries in which the pose model finds the person."""

    def credit(self, *, has_court: bool) -> float:
        """The factor on the person's score as a player, by how often the pose model finds them.

        With no court it alone vouches for them, and somebody with no knee in the picture is a close-up.
        """
        if has_court:
            return max(self.found_share, UNREADABLE)
        return self.found_share if self.pose and self.pose.in_frame[KNEES].any() else 0.0

    def middle(self, time: float) -> np.ndarray:
        """(2,) the pixel at which the centre of the person's box is expected at this time."""
        return centres(self.box) + self.velocity * min(time - self.box_time, TICK_S)

    def take(self, sighting: Sighting) -> None:
        """Update the tracked person from a new detection. A recent pose still places them better."""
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
        """A mirrored crop for the pose model's second try: fitted to the first pose, or else to the detection."""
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
    """Track people through a window: their detections in order, with poses. `frames` are those of `schedule.rows`.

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
    """Assign a frame's detections to the tracked people, and return them all, with a new one for each left over."""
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
    """The tracked people who may be players: the best two at each end, or with no court the best four."""
    if not has_court:
        readable = (person for person in people if person.pose or person.found_share)
        return sorted(readable, key=lambda person: -person.merit * heights(person.box))[: len(SLOTS)]
    ranked = sorted(people, key=lambda person: -person.merit)
    ends = ([person for person in ranked if (person.sighting.place[1] > 0) == is_far] for is_far in (False, True))
    return [person for end in ends for person in end[:2] if person.merit >= MIN_LIKELY * end[0].merit]


def _due(likely: list[Person], schedule: Schedule, row: int, *, has_court: bool) -> list[Person]:
    """The people to pose in one frame: hitters, those not posed of late, and any whom the detector just missed."""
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
    """Estimate the poses of the people who are due, the nearest first, and of any player who stands in front."""
    crops = [Crop.around(person.box) for person in due]
    in_front = [each for each in likely if each not in due and any(crop.is_behind(each.box) for crop in crops)]
    nearer: list[Landmarks] = []
    for person in sorted(due + in_front, key=lambda person: -heights(person.box)):
        if pose := person.find_pose(frame, model, nearer):
            nearer.append(pose)


def _keep_pose(person: Person, pose: Landmarks, frame: Frame, view: View | None) -> None:
    """Store a pose with the person's detection. Where the detector ran and missed them, the pose stands in for it."""
    if view and person.sighting.frame != frame.index:
        for sighting in view.sightings(pose.box.clip(0, np.tile(frame.size, 2))[None], np.array([pose.confidence])):
            person.take(sighting)
    person.sighting.poses[frame.index] = pose
