"""A real video through the stages, each run once however many tables ask for its result."""

import tempfile
from functools import cache, cached_property
from pathlib import Path

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.track import BallTrack
from rallyflow.ball.tracking import track_ball
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.follow import follow_court
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import choose_events
from rallyflow.events.event import Events
from rallyflow.events.flight.fitting import fit_play
from rallyflow.events.likely_hits import need_of
from rallyflow.events.systems.rallyarb_plus import RallyArbPlus
from rallyflow.events.systems.system import Clip
from rallyflow.match.decoding import decode_match
from rallyflow.match.gathering import gather_evidence
from rallyflow.match.points import Match
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.poses import PlayerPoses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights
from rallyflow.video.measure import measure_timeline
from rallyflow.video.onsets import Onsets, detect_onsets
from rallyflow.video.reader import open_video
from rallyflow.video.timeline import Timeline

LABELS = Path(__file__).with_name("labels")
"""The folder of the model-made labels for videos of the public data."""


class Footage:
    """A video's results under the default settings, each made when it is first needed."""

    def __init__(self, path: Path) -> None:
        self.video = open_video(path)

    @cached_property
    def timeline(self) -> Timeline:
        return measure_timeline(self.video)

    @cached_property
    def onsets(self) -> Onsets:
        return detect_onsets(self.video)

    @cached_property
    def cameras(self) -> CourtCameras:
        return follow_court(self.video, self.timeline)

    @cached_property
    def track(self) -> BallTrack:
        return track_ball(detect_ball(self.video, DetectionSettings(), self.onsets)[1], TrackingSettings())

    @cached_property
    def poses(self) -> PlayerPoses:
        with tempfile.TemporaryDirectory() as weights:
            fetch_weights(Path(weights))
            need = need_of(self.track, self.track.find_play())
            return estimate_poses(self.video, self.timeline, Path(weights), PlayerSettings(), 1, self.cameras, need)

    @cached_property
    def events(self) -> Events:
        clip = Clip(track=self.track, poses=self.poses, cameras=self.cameras, onsets=self.onsets, threads=1)
        return RallyArbPlus().detect(clip)

    @cached_property
    def match(self) -> Match:
        seen = choose_events(RallyArbPlus.name, self.events), self.track, self.cameras, self.poses
        return decode_match(gather_evidence(*seen, fit_play(*seen, CourtSettings()), CourtSettings()))


@cache
def footage(path: Path) -> Footage:
    """The one `Footage` of a video, which all tables share."""
    return Footage(path)
