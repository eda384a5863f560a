"""The system `rallyarb`: Appendix C of Soeiro-Vuong and Rochet, "Can Event Detectors Leave the Broadcast Camera?"."""

from scipy.special import expit

from rallyflow.ball.track import BallTrack
from rallyflow.events.bodies import SLOT_NAMES, align_bodies
from rallyflow.events.event import Event, Events, Label
from rallyflow.events.systems.rallyarb import RallyArb
from rallyflow.events.systems.rallyarb.candidates import propose
from rallyflow.events.systems.rallyarb.clusters import CLUSTER_SECONDS, cluster
from rallyflow.events.systems.rallyarb.evidence import measure
from rallyflow.events.systems.rallyarb.legality import Hypotheses, judge
from rallyflow.events.systems.rallyarb.sequence import arbitrate
from rallyflow.events.systems.rallyarb.trajectory import Trajectory
from rallyflow.events.takes import takes
from rallyflow.players.poses import PlayerPoses


def decode(track: BallTrack, poses: PlayerPoses | None, settings: RallyArb) -> Events:
    events = []
    for take in takes(track):
        path, bodies = Trajectory(take), align_bodies(take, poses)
        clusters = cluster(propose(path, bodies), path.frames(CLUSTER_SECONDS))
        judged = [judge(measure(each, path, bodies), settings.contact_reach) for each in clusters]
        events += [_event(take, path, chosen, label) for chosen, label in arbitrate(judged)]
    return Events(track.fps, tuple(sorted(events, key=lambda event: event.frame)))


def _event(take: BallTrack, path: Trajectory, chosen: Hypotheses, label: Label) -> Event:
    """A hit is timed by the wrist where there is a swing, as published."""
    evidence = chosen.evidence
    row = evidence.swing_row if label == "H" and evidence.swing_row is not None else evidence.cluster.row
    x, y = path.lookup[row].round(1).tolist()
    return Event(
        frame=take.first_frame + row,
        time=float(take.time[row]),
        label=label,
        x=x,
        y=y,
        player=SLOT_NAMES[evidence.player] if label == "H" and evidence.player is not None else None,
        confidence=round(float(expit(chosen.scores[label])), 3),
        evidence={
            "sources": "+".join(sorted(evidence.cluster.sources)),
            "floor": evidence.floor,
            "kick": evidence.kick,
            "redirect": evidence.redirect,
            "contact_distance": None if evidence.contact is None else round(evidence.contact, 2),
            "anchor": chosen.anchor is not None,
        },
    )
