"""Find the sequence of contacts after one hit that best explains the ball's detections until the next.

Events can be false or missing, and the net makes none. So the events' own account is fitted first, and where that
leaves too much unexplained, so are the others: a bounce elsewhere, no bounce, the net, or the hitter at the other end.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rallyflow.events.flight.contacts import AIR, ANY_TIME_S, PACE, Contact
from rallyflow.events.flight.least_squares import point_costs
from rallyflow.events.flight.observations import Observations
from rallyflow.events.flight.trajectory import Trajectory, fit_trajectory
from rallyflow.geometry.vectors import length
from rallyflow.tennis import BALL_RADIUS, NET_POST, net_height

LONGEST_FLIGHT_S = 3.5
"""Seconds from a hit to the first bounce or volley, in the highest lob."""
LONGEST_REBOUND_S = 2.0
"""The most seconds from a bounce to the hit that returns it."""
TAIL_S = 0.35
"""Seconds for which the ball is fitted past a shot's last contact. Later it may meet the fence, or an unseen racket."""
MIN_POINTS = 5
"""The fewest ball detections between a hit and its next contact for a flight to be fitted. Fewer fit any flight."""
OUTLIER_SDS = 4.0
"""Standard deviations from the ball's fitted path beyond which a detection is an outlier, and its cost stops rising."""
UNMARKED_COST = 5.0
"""The negative log-odds of a contact of the ball that no detected event marks, or of an event that is false."""
GOOD_COST = 8.0
"""The negative log-likelihood, plus GOOD_COST_A_POINT, under which a shot's fit is accepted with no more tries."""
GOOD_COST_A_POINT = 1.5
"""The cost per ball detection, on top of GOOD_COST, under which a shot's fit is accepted at once. Noise costs 1.1."""
LATE_S = 0.2
"""The most seconds by which the event of a rally's first hit may be later than the true contact."""
MIN_EARLY_POINTS = 2
"""The fewest ball detections before a hit's event that must lie on its flight to move it earlier. One may be a toss."""
NET_SD = 0.1
"""Standard deviation in metres by which a ball that flew on may seem to have gone through the net."""

OTHER_SIDE_COST = 10.0
"""The negative log-odds that a hit is made at the other end than its detector says."""
OWN_SIDE_COST = 4.0
"""The negative log-odds that a ball bounces on the hitter's side, before it comes to the net."""
ANY_PLACE_COST = 3.5
"""The cost of a rally's first hit that is no serve and may lie anywhere: the log of that volume over a serve's."""
FEWEST_POINTS = 2
"""The fewest ball detections to fit a bouncing shot whose hitter's place is known. Those after the bounce count."""
SERVE_FLIGHT_S = 0.42
"""The usual seconds from a serve to its bounce."""
NEAR_THE_NET = 3.0
"""Metres from the net within which a ball that lands may have dropped from it."""
LOST_IN_THE_NET = -4.0
"""The negative log-odds that a ball which is lost behind the net has met it. One that flies on is in plain view."""
DROP_S = 0.45
"""Seconds in which a ball falls from the net's top."""
SLOWEST = 2.0
"""The least speed of a credible shot off the racket, in metres a second."""
FASTEST = 75.0
"""The greatest speed of a credible shot off the racket, in metres a second. The fastest serve on record had 73."""
FURTHEST = 22.0
"""The most metres from the net at which a shot may start or end: the wall of the largest arena."""
MIN_EXPLAINED = 0.6
"""The least share of the ball's detections that a fitted flight must pass near to be credible."""

Account = tuple[list[Contact], float]
"""A hypothesis for a shot: the ball's sequence of contacts, and the cost of its disagreement with the events."""


@dataclass(frozen=True)
class Shot:
    """What the events and the poses say of one hit. Sides are 1 for the far one and -1 for the near one."""

    hit: Mapping[int, Contact]
    """By side of the net (1 far, -1 near), the prior for the hit's contact if it was made there."""
    bounces: tuple[float, ...]
    """The times in seconds of the bounce events between a shot's hit and the next."""
    reply: Mapping[int, Contact] | None
    """By side of the net (1 far, -1 near), the prior for the rally's next hit; None if there is none."""
    end: float
    """The time in seconds at which the shot ends: that of the next hit, cut or end of the track."""
    time_sd: float
    """The standard deviation of the time of an event at which the ball is seen, in seconds."""
    bounce_sds: tuple[float, ...]
    """The standard deviation of each bounce's time, in seconds."""
    side: int = 0
    """The hitter's side of the net as the event states it: 1 far, -1 near, and 0 if it does not say."""
    opens: bool = False
    """Whether the hit answers no shot, and so may be a serve."""
    is_side_sure: bool = False
    """Whether the hitter's side of the net is certain, so that no fit may use the other."""
    is_bounce_sure: bool = False
    """Whether the user has marked the shot's first bounce, so that no fit may leave it out."""

    @property
    def time(self) -> float:
        return self.hit[1].time


def explain(shot: Shot, seen: Observations, noise: float) -> Trajectory | None:
    """The ball's best 3D path after a hit, for detections with `noise` pixels of error; None if there are too few."""
    last = min([shot.time + LONGEST_FLIGHT_S, *shot.bounces[:1]]) + LONGEST_REBOUND_S
    seen = seen.between(shot.time + shot.time_sd / 2, min(shot.end - shot.time_sd / 2, last))
    if len(seen) < FEWEST_POINTS:
        return None
    best, least = None, np.inf
    for accounts in _accounts(shot, seen):
        for contacts, penalty in accounts:
            if penalty < least and (path := _fit(contacts, seen, noise)) and is_credible(path, 0, noise):
                cost = penalty + path_cost(path) + GOOD_COST_A_POINT * (len(seen) - len(path.seen))
                if cost < least:
                    best, least = path, cost
        if best and least < GOOD_COST + GOOD_COST_A_POINT * len(seen) and not _may_have_met_net(best):
            break
    return best


def is_credible(path: Trajectory, knot: int, noise: float) -> bool:
    """Whether the fitted arc from a contact can be a real shot: by its ends, its speed and its residuals."""
    (start, _, first_y), (end, _, last_y) = path.knots[knot : knot + 2, :3]
    side, ending, (x, _, z) = path.contacts[knot].side, path.contacts[knot + 1].kind, path.knots[knot + 1, 1:4]
    first, stop = path.seen.time.searchsorted((start, end))
    if ending == "bounce" and stop - first < MIN_POINTS:
        stop = path.seen.time.searchsorted(path.knots[knot + 2, 0], "right")
    is_near, needed = length(path.errors) < OUTLIER_SDS * noise, _fewest(path.contacts[knot:])
    if ending == "net" and z > net_height(x) + 3 * NET_SD:
        return False
    if abs(first_y) > FURTHEST or (ending != "open" and abs(last_y) > FURTHEST):
        return False
    is_explained = is_near[first:stop].sum() >= max(needed, MIN_EXPLAINED * (stop - first))
    is_forward = side * first_y > max(side * last_y, 0) and end > start
    return bool(is_explained and is_forward and SLOWEST < path.arcs.speed[knot, 0] < FASTEST)


def _fewest(contacts: Sequence[Contact]) -> int:
    """The fewest ball detections that determine the flight from the first of these contacts to the second."""
    is_placed = contacts[0].is_serve or contacts[0].stance is not None
    return FEWEST_POINTS if is_placed and contacts[1].kind == "bounce" else MIN_POINTS


def _may_have_met_net(path: Trajectory) -> bool:
    """Whether a ball's fitted path with no net contact lands close to the net, or seems to pass through it."""
    ending, depth = path.contacts[1].kind, -path.contacts[0].side * path.knots[1, 2]
    return ending != "net" and (
        (ending == "bounce" and depth < NEAR_THE_NET) or path.arcs.net_clearance[0, 0] < -NET_SD
    )


def explain_opening(shot: Shot, seen: Observations, noise: float) -> Trajectory | None:
    """The ball's best 3D path after a rally's first hit, which moves earlier if the ball left before its event."""
    path = explain(shot, seen, noise)
    before = seen.between(shot.time - LATE_S, shot.time - shot.time_sd)
    if path is None or len(before) < MIN_EARLY_POINTS:
        return path
    errors = length(before.errors(path.positions(before.time).T[:, :, None])[..., 0])
    early = np.cumprod(errors[::-1] < errors[-1] + OUTLIER_SDS * noise).sum()  # A toss soon parts from the path.
    if early < MIN_EARLY_POINTS:
        return path
    time = before.time[-early] - shot.time_sd
    hit = {side: replace(contact, mean=np.append(time, contact.mean[1:])) for side, contact in shot.hit.items()}
    earlier = explain(replace(shot, hit=hit), seen, noise)
    if earlier is None or length(earlier.errors[:early]).max() > OUTLIER_SDS * noise:
        return path
    added_cost = earlier.solution.residuals.prior_cost - path.solution.residuals.prior_cost
    return earlier if added_cost < UNMARKED_COST else path


def _accounts(shot: Shot, seen: Observations) -> Iterator[list[Account]]:
    """Hypotheses for a shot's sequence of contacts, in groups that are compared together, the likeliest first."""
    sides = [shot.side] if shot.is_side_sure else [shot.side, -shot.side] if shot.side else _sides(shot, seen)
    stages = [(side, is_marked) for side in sides for is_marked in (True, False)]
    for side, is_marked in stages if shot.side else sorted(stages, key=lambda stage: not stage[1]):
        if is_marked:
            accounts = [
                (_as_marked(shot, side, seen), 0.0),
                *(() if shot.bounces else _with_unmarked(shot, side, seen)),
                *_lost_in_the_net(shot, side, seen),
            ]
        elif shot.bounces:
            accounts = [*_off_the_net(shot, side, seen)]
            accounts += (
                () if shot.is_bounce_sure else (*_with_false_events(shot, side), *_with_unmarked(shot, side, seen))
            )
        else:
            continue
        if side == -shot.side and len(seen) < 2 * MIN_POINTS:
            return
        accounts = [(contacts, cost + OTHER_SIDE_COST * (side == -shot.side)) for contacts, cost in accounts]
        if shot.opens:
            served = [([hit.at("serve"), *others], cost) for (hit, *others), cost in accounts]
            accounts = served + [(contacts, cost + ANY_PLACE_COST) for contacts, cost in accounts]
        yield accounts


def _off_the_net(shot: Shot, side: int, seen: Observations) -> Iterator[Account]:
    """Hypotheses in which a shot meets the net: its first bounce is the drop on either side, or the net itself."""
    hit, time = shot.hit[side], shot.bounces[0]
    end = Contact.open_end(min(time + TAIL_S, shot.end, *shot.bounces[1:2]))
    drop = Contact.expected("bounce", side, time, shot.bounce_sds[0], "drop")
    for guess in (time - DROP_S, *turns(seen.between(shot.time, time - 2 * shot.time_sd))):
        yield [hit, Contact.expected("net", side, guess, ANY_TIME_S), drop, end], UNMARKED_COST / 2
    if not shot.is_bounce_sure:
        yield [hit, Contact.expected("net", side, time, ANY_TIME_S), end], UNMARKED_COST


def _lost_in_the_net(shot: Shot, side: int, seen: Observations) -> Iterator[Account]:
    """The hypothesis that a ball flying towards the camera, and last seen through the net, ended in the net."""
    time, origin, ray = float(seen.time[-1]), seen.origin[-1], seen[-1:].rays[0]
    if shot.reply or shot.is_bounce_sure or shot.end < time + TAIL_S or min(side * ray[1], -side * origin[1]) <= 0:
        return
    x, _, z = origin - origin[1] / ray[1] * ray
    if abs(x) < NET_POST and 0 < z < net_height(x) + NET_SD and min([time, *shot.bounces]) > time - shot.time_sd:
        net = Contact.expected("net", side, time + shot.time_sd, 2 * shot.time_sd)
        yield [shot.hit[side], net, Contact.open_end(time + TAIL_S)], LOST_IN_THE_NET


def _as_marked(shot: Shot, side: int, seen: Observations) -> list[Contact]:
    hit, reply = shot.hit[side], shot.reply[-side] if shot.reply else None
    if not shot.bounces:
        lost = Contact.open_end(min(seen.time[-1] + shot.time_sd, shot.time + LONGEST_FLIGHT_S))
        return [hit, reply.at("volley") if reply else lost]
    bounce = Contact.expected("bounce", -side, shot.bounces[0], shot.bounce_sds[0])
    if reply and len(shot.bounces) == 1 and reply.time - bounce.time < LONGEST_REBOUND_S:
        return [hit, bounce, reply]
    return [hit, bounce, Contact.open_end(min(bounce.time + TAIL_S, shot.end, *shot.bounces[1:2]))]


def _with_false_events(shot: Shot, side: int) -> Iterator[Account]:
    """Hypotheses for a shot in which one of its detected events is false: a bounce, or the reply."""
    hit = shot.hit[side]
    for skipped, time in enumerate(shot.bounces[:2]):
        bounce = Contact.expected("bounce", -side, time, shot.bounce_sds[skipped])
        if skipped or shot.reply:
            yield [hit, bounce, Contact.open_end(min(time + TAIL_S, shot.end))], UNMARKED_COST
        if shot.reply and len(shot.bounces) > 1:
            yield [hit, bounce, shot.reply[-side]], UNMARKED_COST
    if shot.reply:
        yield [hit, shot.reply[-side].at("volley")], UNMARKED_COST * len(shot.bounces)


def _with_unmarked(shot: Shot, side: int, seen: Observations) -> Iterator[Account]:
    """Hypotheses for a shot with a bounce, or a contact with the net, that no detected event marks."""
    hit = shot.hit[side]
    times = turns(seen.between(shot.time, min([shot.end, *shot.bounces[1:2]])))
    if shot.opens and seen.time[0] > shot.time + SERVE_FLIGHT_S / 2:
        times.append(min(seen.time[0] - shot.time_sd, shot.time + 1.5 * SERVE_FLIGHT_S))
    for time in times:
        end = Contact.open_end(min(time + TAIL_S, shot.end))
        bounce = Contact.expected("bounce", -side, time, ANY_TIME_S)
        yield [hit, bounce, shot.reply[-side] if shot.reply else end], UNMARKED_COST * (1 + bool(shot.bounces))
        yield [hit, Contact.expected("net", side, time, ANY_TIME_S), end], UNMARKED_COST * (1 + bool(shot.reply))


def _sides(shot: Shot, seen: Observations) -> list[int]:
    """Both sides of the net (1 far, -1 near), first the one from which a shot fits the ball's detections better."""

    def misfit(side: int) -> float:
        contacts = _as_marked(shot, side, seen)[:2]
        return sum(np.sum(((_guess(each, seen)[:4] - each.mean) / each.sd) ** 2) for each in contacts)

    return sorted((-1, 1), key=misfit)


def turns(seen: Observations) -> list[float]:
    """The times in seconds at which an undetected contact may lie: the two where the ball's image path bends most."""
    if len(seen) <= MIN_POINTS:
        return []
    velocity = (seen.rays[2:] - seen.rays[:-2]) / (seen.time[2:] - seen.time[:-2])[:, None]
    speeds = length(velocity)
    bends = length(velocity[2:] - velocity[:-2]) / (speeds[2:] + speeds[:-2] + speeds.mean() + 1e-9)
    times = (seen.time[1:-3] + seen.time[2:-2] + seen.time[3:-1]) / 3
    first = times[bends.argmax()]
    second = times[np.where(np.abs(times - first) > TAIL_S / 2, bends, 0).argmax()]
    return [float(first), float(second)]


def _guess(contact: Contact, seen: Observations) -> np.ndarray:
    """(7,) a first guess at a contact's unknowns: its time, its place and the next arc's drag and spin."""
    mean, sd = contact.mean[1:].copy(), contact.sd[1:].copy()
    if contact.stance:
        feet, whitening = contact.stance
        weights = (whitening**2).sum(axis=0)
        mean[:2] = (mean[:2] / sd[:2] ** 2 + feet * weights) / (sd[:2] ** -2 + weights)
        sd[:2] = (sd[:2] ** -2 + weights) ** -0.5
    return np.array([contact.time, *seen.nearest_point(contact.time, mean, sd), *AIR[contact.kind][0]])


def _fit(contacts: list[Contact], seen: Observations, noise: float) -> Trajectory | None:
    times = [contact.time for contact in contacts]
    seen = seen.between(times[0], times[-1])
    count = len(seen) if contacts[1].kind == "bounce" else seen.time.searchsorted(times[1])
    if times != sorted(set(times)) or count < _fewest(contacts):
        return None
    knots = np.array([_guess(contact, seen) for contact in contacts])
    if contacts[-1].kind == "open":
        knots[-1] = _guess(_flown_on(contacts, knots), seen)
    return fit_trajectory(contacts, seen, np.full(len(seen), noise), knots)


def _flown_on(contacts: list[Contact], knots: np.ndarray) -> Contact:
    """The prior for where a ball's fitted path ends: about where it would be if it flew on, or as a usual shot does."""
    duration = knots[-1, 0] - knots[-2, 0]
    if len(contacts) == 2:
        travel = -contacts[0].side * np.array([0, min(18 * duration, 20)])
    else:
        velocity = (knots[-2, 1:3] - knots[-3, 1:3]) / (knots[-2, 0] - knots[-3, 0])
        travel = velocity * duration * (0.8 * PACE if contacts[-2].kind == "bounce" else 0)
    mean = np.array([knots[-1, 0], *(knots[-2, 1:3] + travel), 0.8])
    return replace(contacts[-1], mean=mean, sd=np.array([1, 3, 3, 1]))


def path_cost(path: Trajectory) -> float:
    """The negative log-likelihood of a ball's fitted path: by its detections, its priors, and how it meets the net."""
    residuals = path.solution.residuals
    cost = float(point_costs(np.minimum(residuals.squares, OUTLIER_SDS**2)).sum()) + residuals.prior_cost
    if path.contacts[1].kind in ("bounce", "hit") and (clearances := path.arcs.net_clearance)[0, 0] < 0:
        clearance, sd = path.estimate(clearances)
        cost += float(np.nan_to_num(clearance[0] / np.hypot(sd[0], NET_SD)) ** 2 / 2)
    if path.contacts[1].kind == "bounce" and path.contacts[0].side * path.knots[1, 2] > 0:
        cost += OWN_SIDE_COST
    if path.contacts[1].kind == "net":
        _, x, _, z = path.knots[1, :4]
        cost += float(max(z - net_height(x) - BALL_RADIUS, 0) / NET_SD) ** 2
    return cost
