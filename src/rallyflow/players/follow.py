"""The second pass over a video: pose each scene's players in every frame."""

from collections.abc import Iterable, Iterator

from rallyflow.players.body import Body, Reader
from rallyflow.players.follower import Follower
from rallyflow.players.scenes import Scene
from rallyflow.video.reader import Frame


def follow_players(frames: Iterable[Frame], scenes: list[Scene], read: Reader) -> Iterator[dict[int, Body]]:
    """Each frame's bodies by slot. Nothing is carried from one scene into the next."""
    casts = {scene.shot.first_frame: scene.cast for scene in scenes}
    repeats = (repeat for scene in scenes for repeat in scene.shot.repeats)
    followers: dict[int, Follower] = {}
    bodies: dict[int, Body] = {}
    for frame, repeat in zip(frames, repeats, strict=True):
        if frame.index in casts:
            followers, bodies = {slot: Follower(person) for slot, person in casts[frame.index].items()}, {}
        if followers and not (repeat and len(bodies) == len(followers)):
            bodies = _share_out(_read_frame(frame, followers, bodies, read), followers, frame.time)
            for slot, body in bodies.items():
                followers[slot].update(body, frame.time)
        yield bodies


def _read_frame(
    frame: Frame, followers: dict[int, Follower], before: dict[int, Body], read: Reader
) -> dict[int, list[Body]]:
    """In rounds, so that the players' crops are read side by side."""
    image = frame.rgb()
    readings: dict[int, list[Body]] = {slot: [] for slot in followers}
    others = {slot: [body for other, body in before.items() if other != slot] for slot in followers}
    crops = dict.fromkeys(followers)
    while crops := {slot: crop for slot in crops if (crop := followers[slot].next_crop(frame.time, readings[slot]))}:
        for slot, body in zip(crops, read(image, [crops[slot].seen_past(others[slot]) for slot in crops]), strict=True):
            readings[slot].append(body)
    return readings


def _share_out(readings: dict[int, list[Body]], followers: dict[int, Follower], time: float) -> dict[int, Body]:
    """Each player's best reading. Where two have read one person, that is the nearer one, who hides the other."""
    found: dict[int, Body] = {}
    for slot in sorted(readings, key=lambda slot: -followers[slot].stature):
        free = [body for body in readings[slot] if not any(map(body.coincides, found.values()))]
        if accepted := [body for body in free if followers[slot].accepts(body, time)]:
            found[slot] = max(accepted, key=lambda body: body.evidence)
    return found
