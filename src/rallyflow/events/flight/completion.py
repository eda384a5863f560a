"""The flights of a clip's play."""

from rallyflow.ball.track import BallTrack
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import Play
from rallyflow.events.flight.fitting import fit_flights
from rallyflow.events.flight.flights import Flights
from rallyflow.players.poses import PlayerPoses


def fit_play(
    play: Play,
    track: BallTrack | None,
    cameras: CourtCameras | None,
    poses: PlayerPoses | None,
    settings: CourtSettings,
    known: Flights | None = None,
) -> Flights:
    """The flights that are stored, and that shots are measured on."""
    return fit_flights(play.events, track, cameras, poses, settings, known=known)
