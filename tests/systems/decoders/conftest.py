from dataclasses import dataclass, field

import numpy as np
import pytest

from rallyflow.ball.track import BallTrack
from rallyflow.evaluation.matching import match_events
from rallyflow.events.event import Event
from rallyflow.events.systems.rallyarb import RallyArb
from rallyflow.events.systems.rallyarb import decoder as published
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.rallyarb_plus import decoder as plus
from rallyflow.geometry.camera import Camera
from rallyflow.players.poses import PlayerPoses
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.synthetic.rally import PLAYERS, Rally, simulate_rally
from rallyflow.synthetic.viewpoints import broadcast_camera

DECODERS = {
    "rallyarb": lambda track, poses=None: published.decode(track, poses, RallyArb()).events,
    "rallyarb_plus": lambda track, poses=None: plus.decode(track, poses, RallyArbPlus()).events,
}


@dataclass(frozen=True)
class Scene:
    """A simulated point as a faultless tracker and pose model see it."""

    rally: Rally
    camera: Camera = field(default_factory=broadcast_camera)

    @property
    def live(self):
        return [contact for contact in self.rally.contacts if contact.tag in (None, "serve")]

    def times(self, fps):
        return np.arange(0, self.live[-1].time + 0.4, 1 / fps)

    def track(self, fps=30.0, times=None):
        times = self.times(fps) if times is None else times
        xy = self.camera.project(self.rally.ball(times)).round(2)
        seen = self.camera.sees(xy)
        return BallTrack(times, np.where(seen[:, None], xy, np.nan), seen, fps, self.camera.width, self.camera.height)

    def poses(self, track):
        """Boxes 1.8 m tall, and wrists that swing through each of the player's contacts."""
        feet = np.dstack([self.rally.players(track.time), np.zeros((len(track), 2))])
        hands = np.add(feet, (0, 0, 1.0))
        for contact in self.rally.contacts:
            if contact.player:
                slot, age = PLAYERS.index(contact.player), track.time[:, None] - contact.time
                swing = contact.position + np.tanh(age / 0.1) * (0.8, 0, 0)
                hands[:, slot] += np.exp(-((age / 0.6) ** 4)) * (swing - hands[:, slot])
        keypoints = np.ones((len(track), 2, len(COCO17), 3))
        keypoints[..., :2] = self.camera.project(hands)[:, :, None]
        pixel, metre = self.camera.project(feet), self.camera.pixels_per_metre(feet)[..., None]
        return PlayerPoses(keypoints, np.dstack([pixel - metre * (0.4, 1.8), pixel + metre * (0.4, 0)]))

    def matches(self, track, events):
        rows = [int(np.abs(track.time - contact.time).argmin()) for contact in self.live]
        truth = [
            Event(track.first_frame + row, contact.time, contact.label, player=contact.player)
            for row, contact in zip(rows, self.live, strict=True)
        ]
        return match_events(truth, events, track.fps).matches

    def verdicts(self, track, events):
        return {match.verdict(()) for match in self.matches(track, events)}


@pytest.fixture(scope="session")
def make_scene():
    return lambda seed, camera=None, shots=6, **style: Scene(
        simulate_rally(seed, shots, **style), camera or broadcast_camera()
    )


@pytest.fixture(scope="session")
def scene(make_scene):
    return make_scene(1)


@pytest.fixture(scope="session", params=DECODERS)
def either_decoder(request):
    return DECODERS[request.param]


@pytest.fixture(scope="session")
def rallyarb():
    return DECODERS["rallyarb"]


@pytest.fixture(scope="session")
def rallyarb_plus():
    return DECODERS["rallyarb_plus"]
