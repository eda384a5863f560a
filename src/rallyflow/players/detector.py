"""The first pass over a video: detect the people who move, in a few key frames of each second.

BlazePose's own detector needs a near person with a visible face. Here foreground blobs propose crops, and the
landmark model's confidence says which of them hold a person. A court says where a player can be, and how large.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice

import numpy as np

from rallyflow.court.cameras import CourtCameras
from rallyflow.geometry.camera import Camera
from rallyflow.players.blazepose import BlazePose
from rallyflow.players.foreground import find_blobs, subtract_background
from rallyflow.players.landmarks import (
    LEAN_SHARE,
    MIN_CONFIDENCE,
    MIN_CONFIDENCE_KNOWN,
    MIN_CONFIDENCE_RETRY,
    Crop,
    Landmarks,
    crop_side,
)
from rallyflow.players.standing import height_range, locate
from rallyflow.skeletons.keypoint_names import ANKLES, KNEES, LIMBS, SHOULDERS
from rallyflow.video.reader import Frame
from rallyflow.video.timeline import Timeline

KEY_INTERVAL = 1 / 3
"""Seconds between key frames."""
TIME_SLACK = 1e-3
"""Seconds by which a rounded timestamp may fall short of a multiple of that interval."""
CROPS_PER_ROUND = (4, 2)
"""Crops tried in a key frame: first from the whole mask, then from what is left of it without the people found."""
MAX_PROPOSALS = 20
"""Blobs from which those crops are chosen."""
MIN_HEIGHT_SHARE = 0.065
"""Of the picture's shorter side. With no court to tell, a blob that is smaller is only part of a person."""
MIN_FIT = 0.02
"""A person who fits the court less well than this is a bystander, and their crop counts as empty."""
MEMORY = 5
"""Key frames for which people, and crops that held nobody, are remembered."""
ENLARGEMENT = 1.6
"""Times by which a crop that held nobody is enlarged for another try: perhaps only the person's trunk moves."""
ENLARGEMENT_PERIOD = 3
"""Key frames from one such try to the next."""
BODY_EXTENT = np.array([0.3, 0.45])
"""Crop sides from its centre, across and down, that a person who fills the crop takes up."""
MAX_PROPOSAL_RATIO = 2
"""A person's blob, with their shadow or racket, gives a crop within this factor of their own."""
MAX_FARTHER_RATIO = 0.6
"""Beside a person, a proposal of over this share of their crop's side is their own outline, not someone farther off."""


@dataclass(frozen=True, slots=True)
class Detection:
    """One person in one key frame."""

    frame: int
    time: float
    """Seconds since the video's first frame."""
    hips: np.ndarray
    """(2,) pixels."""
    height: float
    """The body height in pixels."""
    stabilised_feet: np.ndarray
    """(2,) the feet in the pixels of the segment's first frame, so that the camera's motion is not the person's."""
    stabilised_height: float
    """The body height in those pixels, free of the camera's zoom."""
    colours: np.ndarray
    """(2, 3) RGB of the shirt and the shorts."""
    confidence: float
    foreground_share: float
    """The share of the limbs' joints that lie on foreground, and so move."""
    place: np.ndarray | None
    """(2,) court coordinates; None in a frame with no court."""
    fit: float
    """From 0 to 1: how well a player fits that place. With no court, the share of the legs' joints in the picture."""
    faces_camera: bool


def detect_people(
    frames: Iterable[Frame], timeline: Timeline, model: BlazePose, cameras: CourtCameras | None = None
) -> list[Detection]:
    """The detections in order of time, without those who are off the court. `frames` are all those of the timeline."""
    frames = iter(frames)
    detections = []
    for segment in timeline.segments():
        detector = PersonDetector(model)
        key_frames = _key_frames(islice(frames, len(segment)), timeline)
        for frame, mask in subtract_background(key_frames, timeline):
            time = float(timeline.time[frame.index - timeline.first_frame])
            to_first = timeline.motion(frame.index, segment.start)
            camera = cameras.at(frame.index) if cameras else None
            for person in detector.update(frame, mask, camera):
                detections.append(_detection(person, frame, time, mask, to_first, camera))
    return detections


class PersonDetector:
    """Finds people with a few runs of the pose model a key frame. Give it one segment's key frames in order."""

    def __init__(self, model: BlazePose) -> None:
        self._model = model
        self._recent_people: deque[list[Landmarks]] = deque(maxlen=MEMORY)
        self._recent_misses: deque[list[Crop]] = deque(maxlen=MEMORY)
        self._updates = 0

    def update(self, frame: Frame, mask: np.ndarray, camera: Camera | None) -> list[Landmarks]:
        """The distinct people among the blobs of the frame's foreground mask; with a camera, those on the court."""
        image = frame.rgb()
        people: list[Landmarks] = []
        tried: list[Crop] = []
        for count in CROPS_PER_ROUND:
            crops = self._prioritise(_propose_crops(mask, frame.size, people, camera), tried, people)[:count]
            tried += crops
            candidates = self._predict_refined(image, [crop.with_occluders(people) for crop in crops])
            for candidate in sorted(candidates, key=lambda candidate: -candidate.confidence):
                if self._is_person(candidate) and not any(map(candidate.is_duplicate, people)):
                    people.append(candidate)
        if camera:
            people = [person for person in people if locate(camera, person.feet, person.height)[1] >= MIN_FIT]
        misses = [crop for crop in tried if not any(_contains(crop, person.crop()) for person in people)]
        self._recent_people.appendleft(people)
        self._recent_misses.appendleft(misses)
        self._updates += 1
        return people

    def _is_person(self, candidate: Landmarks) -> bool:
        known = any(map(candidate.resembles, chain(*self._recent_people)))
        return candidate.confidence >= (MIN_CONFIDENCE_KNOWN if known else MIN_CONFIDENCE)

    def _prioritise(self, proposals: list[Crop], tried: list[Crop], found: list[Landmarks]) -> list[Crop]:
        """The untried crops in the order in which to try them.

        People seen lately come first. Places that lately held nobody come last, so a crowd cannot take every try.
        """
        expected = [person.crop() for person in chain(*self._recent_people) if not any(map(person.resembles, found))]
        expected.sort(key=lambda crop: crop.side)  # A far player may be where a near one has just been.
        crops: list[Crop] = []
        ranks: list[int] = []
        for proposal in proposals:
            crop, rank = self._adjust(proposal, expected)
            if not any(map(crop.is_similar, tried + crops)):
                crops.append(crop)
                ranks.append(rank)
        return [crops[index] for index in np.argsort(ranks, kind="stable")]

    def _adjust(self, proposal: Crop, expected: list[Crop]) -> tuple[Crop, int]:
        """The crop to try for a proposal, and its rank: -1 on an expected person, else the recent misses there."""
        for earlier in expected:
            if _contains(earlier, proposal):
                is_fragment = proposal.side < earlier.side / MAX_PROPOSAL_RATIO
                return earlier if is_fragment else replace(proposal, side=earlier.side), -1
        misses = sum(_contains(miss, proposal) for miss in chain(*self._recent_misses))
        if misses and self._updates % ENLARGEMENT_PERIOD == 0:
            return replace(proposal, side=proposal.side * ENLARGEMENT), misses
        return proposal, misses

    def _predict_refined(self, image: np.ndarray, crops: list[Crop]) -> list[Landmarks]:
        """The landmarks in rough crops. Where a crop fits its person badly or leaves doubt, a fitted one is run."""
        candidates = []
        retries = []
        for crop, candidate in zip(crops, self._model.predict(image, crops), strict=True):
            fits = crop.is_similar(candidate.crop())
            if fits:
                candidates.append(candidate)
            settled = fits and candidate.confidence >= MIN_CONFIDENCE
            if not settled and candidate.confidence >= MIN_CONFIDENCE_RETRY:
                retries.append(replace(candidate.crop(), mirrored=True, occluders=crop.occluders))
        return candidates + self._model.predict(image, retries)


def _key_frames(frames: Iterable[Frame], timeline: Timeline) -> Iterator[Frame]:
    """The first frame in each KEY_INTERVAL of the video's time."""

    def interval_of(frame: Frame) -> float:
        return (timeline.time[frame.index - timeline.first_frame] + TIME_SLACK) // KEY_INTERVAL

    for _, interval_frames in groupby(frames, interval_of):
        yield next(interval_frames)


def _propose_crops(
    mask: np.ndarray, frame_size: tuple[int, int], found: list[Landmarks], camera: Camera | None
) -> list[Crop]:
    """Crops around the blobs that are not the people found. Erasing a near player frees a far one beside them."""
    scale = frame_size[0] / mask.shape[1]
    rest = mask.copy()
    for person in found:
        person.draw_silhouette(rest, np.eye(2, 3) / scale, 0)
    any_height = MIN_HEIGHT_SHARE * min(frame_size), np.inf
    crops = []
    for blob in find_blobs(rest):
        if heights := height_range(camera, scale * blob.hips) if camera else any_height:
            height = float(np.clip(scale * blob.height, *heights))
            crops.append(Crop(scale * blob.hips, crop_side(height), LEAN_SHARE * blob.lean))
        if len(crops) == MAX_PROPOSALS:
            break
    return [crop for crop in crops if not any(_is_outline_or_shadow(crop, person) for person in found)]


def _is_outline_or_shadow(proposal: Crop, person: Landmarks) -> bool:
    """Whether a proposal is what erasing a person left of them. Somebody farther off would be small and high."""
    own = person.crop()
    is_large = proposal.side > MAX_FARTHER_RATIO * own.side
    is_low = proposal.centre[1] > person.hips[1]
    return _contains(own, proposal) and (is_large or is_low)


def _contains(crop: Crop, proposal: Crop) -> bool:
    """Whether a proposal could be all or part of a person who fills the crop."""
    inside = (np.abs(proposal.centre - crop.centre) < crop.side * BODY_EXTENT).all()
    return bool(inside and proposal.side < MAX_PROPOSAL_RATIO * crop.side)


def _detection(
    person: Landmarks, frame: Frame, time: float, mask: np.ndarray, to_first: np.ndarray, camera: Camera | None
) -> Detection:
    """`to_first` is the camera's (3, 3) pan, roll and zoom from this frame to the first of its segment."""
    scale = frame.size[0] / mask.shape[1]
    last_pixel = np.array(mask.shape[::-1]) - 1
    columns, rows = (person.points[LIMBS] / scale).clip(0, last_pixel).astype(int).T
    legs_in_frame = float(person.in_frame[KNEES + ANKLES].mean())
    place, fit = locate(camera, person.feet, person.height) if camera else (None, legs_in_frame)
    left_shoulder, right_shoulder = person.world[SHOULDERS, 0]
    zoom = float(np.hypot(*to_first[0, :2]))
    return Detection(
        frame=frame.index,
        time=time,
        hips=person.hips,
        height=person.height,
        stabilised_feet=to_first[:2] @ (*person.feet, 1),
        stabilised_height=zoom * person.height,
        colours=person.colours,
        confidence=person.confidence,
        foreground_share=float(mask[rows, columns].mean()),
        place=place,
        fit=fit,
        faces_camera=bool(left_shoulder > right_shoulder),
    )
