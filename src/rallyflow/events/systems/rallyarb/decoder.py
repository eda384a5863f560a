"""The system `rallyarb`: Appendix C of Soeiro-Vuong and Rochet, "Can Event Detectors Leave the Broadcast Camera?"."""

from scipy.special import expit

from rallyflow.ball.track import BallTrack
from rallyflow.events.decoder_inputs import PLAYER_NAMES, align_wrists, split_at_cuts
from rallyflow.events.event import Event, Events, Label
from rallyflow.events.systems.rallyarb import RallyArb
from rallyflow.events.systems.rallyarb.candidates import CLUSTER_SECONDS, cluster, propose
from rallyflow.events.systems.rallyarb.evidence import ScoredCluster, measure, score_labels
from rallyflow.events.systems.rallyarb.sequence import arbitrate
from rallyflow.events.systems.rallyarb.trajectory import Trajectory
from rallyflow.players.poses import PlayerPoses


def decode(track: BallTrack, poses: PlayerPoses | None, settings: RallyArb) -> Events:
    """The bounces and hits in a ball's track, by RallyArb. Each segment between cuts is decoded alone."""
    events = [event for segment in split_at_cuts(track) for event in _decode_segment(segment, poses, settings)]
    return Events(track.fps, tuple(sorted(events, key=lambda event: event.frame)))


def _decode_segment(segment: BallTrack, poses: PlayerPoses | None, settings: RallyArb) -> list[Event]:
    ball = Trajectory(segment)
    wrists = align_wrists(segment, poses)
    clusters = cluster(propose(ball, wrists), ball.frames(CLUSTER_SECONDS))
    scored = [score_labels(measure(each, ball, wrists), settings.contact_reach) for each in clusters]
    return [_event(segment, ball, chosen, label) for chosen, label in arbitrate(scored)]


def _event(segment: BallTrack, ball: Trajectory, chosen: ScoredCluster, label: Label) -> Event:
    """The event for a chosen cluster of candidates. A hit with a swing is timed by the wrist, as published."""
    evidence = chosen.evidence
    row = evidence.swing_row if label == "H" and evidence.swing_row is not None else evidence.cluster.row
    x, y = ball.interpolated[row].round(1).tolist()
    return Event(
        frame=segment.first_frame + row,
        time=float(segment.time[row]),
        label=label,
        x=x,
        y=y,
        player=PLAYER_NAMES[evidence.player] if label == "H" and evidence.player is not None else None,
        confidence=round(float(expit(chosen.scores[label])), 3),
        evidence={
            "sources": "+".join(sorted(evidence.cluster.sources)),
            "floor": evidence.floor,
            "kick": evidence.kick,
            "redirect": evidence.redirect,
            "contact_distance": None if evidence.wrist_distance is None else round(evidence.wrist_distance, 2),
            "anchor": chosen.anchor is not None,
        },
    )
