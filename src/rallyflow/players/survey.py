"""The first pass over a video: its cuts, and the people who move in a few key frames of each second."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby

import numpy as np

from rallyflow.players.body import ANKLES, CROP_STATURES, KNEES, LIMBS, STATURE, WRISTS, Body, Crop
from rallyflow.players.boxes import centres, heights
from rallyflow.players.movers import WORKING_AREA, View, find_movers, foreground, trunk_column, view_of
from rallyflow.video.frame import Frame
from rallyflow.video.shots import DETAIL_AREA, Change, ShotDetector

KEY_INTERVAL = 1 / 3
"""Seconds between key frames."""
BACKGROUND_KEYS = (-4, -2, -1, 1, 2, 4)
"""The key frames, counted from one, that it is compared with. Far ones show a slow mover, near ones survive a pan."""
MAX_TRIES = 5
"""Movers shown to the pose model in a key frame: four players and one mistake."""
WORTH_A_SECOND_LOOK, PERSON = 0.1, 0.35
"""The evidence at which a rough crop is refitted, and that at which it holds a person."""

Reader = Callable[[np.ndarray, list[Crop]], list[Body]]
"""Reads the bodies in some crops of an image."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """Somebody in a key frame. Lengths are in the video's pixels."""

    frame: int
    time: float
    hips: np.ndarray
    stature: float
    place: np.ndarray
    """Where the feet are in the shot's first frame, so that the camera's movement is not the person's."""
    zoom: float
    """What a length here is multiplied by to be one there."""
    colours: np.ndarray
    evidence: float
    moving: float
    """The share of the joints that stand out from the background."""
    aside: float
    """Metres to the left or right of the camera's line of sight."""
    whole: float
    """The share of the legs' joints that are in the picture."""
    reach: float
    """Metres from the hips to the further wrist."""


@dataclass
class Shot:
    """The frames from one cut to the next."""

    first_frame: int
    repeats: list[bool] = field(default_factory=list)
    """For each frame, whether it is a copy of the one before."""
    sightings: list[Sighting] = field(default_factory=list)


def survey_people(frames: Iterable[Frame], read: Reader) -> list[Shot]:
    shots: list[Shot] = []
    detector = ShotDetector()

    def shot_of(frame: Frame) -> int:
        change = detector.update(frame.rgb(_size_of_area(frame, DETAIL_AREA)))
        if change is Change.CUT or not shots:
            shots.append(Shot(frame.index))
        shots[-1].repeats.append(change is Change.REPEAT)
        return len(shots) - 1

    for index, shot_frames in groupby(frames, shot_of):
        shots[index].sightings.extend(sight_people(_key_frames(shot_frames), read))
    return shots


def sight_people(keys: Iterable[Frame], read: Reader) -> Iterator[Sighting]:
    """The people who move in one shot's key frames."""
    known: list[Sighting] = []
    for frame, view, others in _with_neighbours(keys):
        mask = foreground(view, others)
        scale = frame.size[0] / mask.shape[1]
        bodies = _read_movers(frame.rgb(), _crops(mask, scale, known), read)
        known = [_sighting(frame, body, mask, view) for body in bodies]
        yield from known


def _key_frames(frames: Iterable[Frame]) -> Iterator[Frame]:
    last = None
    for frame in frames:
        if (tick := (frame.time + 1e-3) // KEY_INTERVAL) != last:
            last = tick
            yield frame


def _with_neighbours(keys: Iterable[Frame]) -> Iterator[tuple[Frame, View, list[View]]]:
    """Each key frame with the views that make its background, holding no more of them than that needs."""
    span = max(BACKGROUND_KEYS)
    views: deque[View | None] = deque([None] * 2 * span, 2 * span + 1)
    waiting: deque[Frame] = deque()
    for frame in chain(keys, [None] * span):
        if frame is not None:
            waiting.append(frame)
        views.append(frame and view_of(frame.rgb(_size_of_area(frame, WORKING_AREA)), views[-1]))
        if view := views[span]:
            yield waiting.popleft(), view, [other for step in BACKGROUND_KEYS if (other := views[span + step])]


def _crops(mask: np.ndarray, scale: float, known: list[Sighting]) -> list[Crop]:
    """Where to look. A mover may be only the arm of somebody just seen, whose size is then the better guide."""
    crops: list[Crop] = []
    for box in find_movers(mask):
        centre = scale * np.array([trunk_column(mask, box), centres(box)[1]])
        crop = Crop(centre, CROP_STATURES * scale * float(heights(box)))
        for seen in known:
            if _is_on(centre, seen.hips, seen.stature) and 0.5 < CROP_STATURES * seen.stature / crop.side:
                partial = crop.side < 0.7 * CROP_STATURES * seen.stature
                crop = Crop(seen.hips if partial else centre, CROP_STATURES * seen.stature)
                break
        if not any(_is_on(crop.centre, other.centre, other.side / CROP_STATURES / 2) for other in crops):
            crops.append(crop)
        if len(crops) == MAX_TRIES:
            break
    return crops


def _read_movers(image: np.ndarray, crops: list[Crop], read: Reader) -> list[Body]:
    """The distinct people in rough crops, read again where the crop turns out to fit badly."""
    bodies, refits = [], []
    for crop, body in zip(crops, read(image, crops), strict=True):
        if body.evidence >= PERSON and body.fits(crop):
            bodies.append(body)
        elif body.evidence >= WORTH_A_SECOND_LOOK:
            refits.append(body.crop())
    people: list[Body] = []
    for body in sorted(bodies + read(image, refits), key=lambda body: -body.evidence):
        if body.evidence >= PERSON and not any(body.coincides(other) for other in people):
            people.append(body)
    return people


def _sighting(frame: Frame, body: Body, mask: np.ndarray, view: View) -> Sighting:
    scale = frame.size[0] / mask.shape[1]
    columns, rows = (body.points[LIMBS] / scale).clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T
    feet = np.array([body.hips[0], body.points[ANKLES, 1].max(), scale])
    return Sighting(
        frame=frame.index,
        time=frame.time,
        hips=body.hips,
        stature=body.stature,
        place=view.to_scene[:2] @ feet,
        zoom=float(np.hypot(*view.to_scene[0, :2])),
        colours=body.colours,
        evidence=body.evidence,
        moving=float(mask[rows, columns].mean()),
        aside=STATURE * abs(body.hips[0] - frame.size[0] / 2) / body.stature,
        whole=float(body.in_frame[KNEES + ANKLES].mean()),
        reach=float(np.linalg.norm(body.world[WRISTS], axis=1).max()),
    )


def _is_on(point: np.ndarray, hips: np.ndarray, stature: float) -> bool:
    return bool((np.abs(point - hips) < stature * np.array([0.4, 0.6])).all())


def _size_of_area(frame: Frame, area: float) -> tuple[int, int]:
    scale = np.sqrt(area / (frame.size[0] * frame.size[1]))
    return max(round(frame.size[0] * scale), 2), max(round(frame.size[1] * scale), 2)
