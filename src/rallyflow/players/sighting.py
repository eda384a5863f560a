"""What is remembered of somebody seen in a key frame: enough to recognise them and to judge whether they play."""

from dataclasses import dataclass

import numpy as np

from rallyflow.players.body import Body
from rallyflow.players.movers import View
from rallyflow.skeletons.keypoints import ANKLES, HIPS, KNEES, LIMBS, SHOULDERS, STATURE, WRISTS
from rallyflow.video.reader import Frame


@dataclass(frozen=True, slots=True)
class Sighting:
    """Lengths are in the video's pixels unless they say metres."""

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
    whole: float
    """The share of the legs' joints that are in the picture."""
    aside: float
    """Metres to the right of the camera's line of sight. The person's own size is the ruler, so no lens is assumed."""
    reach: float
    """Metres from the hips to the further wrist."""
    stance: float
    """Metres between the ankles, along the line of the hips: a walker's stride does not count."""
    faces_camera: bool


def sighting_of(body: Body, frame: Frame, mask: np.ndarray, view: View) -> Sighting:
    scale = frame.size[0] / mask.shape[1]
    columns, rows = (body.points[LIMBS] / scale).clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T
    hip_line, ankle_line, shoulder_line = (np.subtract(*body.world[pair]) for pair in (HIPS, ANKLES, SHOULDERS))
    return Sighting(
        frame=frame.index,
        time=frame.time,
        hips=body.hips,
        stature=body.stature,
        place=view.to_scene[:2] @ np.array([body.hips[0], body.points[ANKLES, 1].max(), scale]),
        zoom=float(np.hypot(*view.to_scene[0, :2])),
        colours=body.colours,
        evidence=body.evidence,
        moving=float(mask[rows, columns].mean()),
        whole=float(body.in_frame[KNEES + ANKLES].mean()),
        aside=STATURE * (body.hips[0] - frame.size[0] / 2) / body.stature,
        reach=float(np.linalg.norm(body.world[WRISTS], axis=1).max()),
        stance=float(abs(ankle_line @ hip_line) / np.linalg.norm(hip_line)),
        faces_camera=bool(shoulder_line[0] > 0),
    )
