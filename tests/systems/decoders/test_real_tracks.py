"""The figures that the decoders must keep on the benchmark's development tracks."""

from rallyflow.ball.files import read_track
from rallyflow.evaluation.counts import Counts, count
from rallyflow.evaluation.matching import match_events
from rallyflow.evaluation.settings import MatchSettings
from rallyflow.events.reading import read_events
from rallyflow.players.files import has_poses, read_poses


def decoded(decoder, data, name):
    path = data / "tracks" / f"{name}_event.json"
    annotated = read_events(data / "benchmark" / "data" / "gt" / f"{name}.events_gt.json")
    events = decoder(read_track(path), read_poses(path) if has_poses(path) else None)
    return match_events(annotated.events, events, annotated.fps)


def pooled(clips):
    return [sum((count(clip, label, MatchSettings().ignore_tags) for clip in clips), Counts()) for label in "BH"]


def test_rallyarb_on_the_rally_with_poses(rallyarb, data):
    bounces, hits = pooled([decoded(rallyarb, data, "tennis_demo3")])
    assert bounces.f1 >= 0.90
    assert hits.f1 >= 0.85


def test_rallyarb_plus_on_a_game_of_tracknet_that_it_has_not_learnt_from(rallyarb_plus, data):
    paths = sorted(data.glob("tracknet/labels/game7/*/Label.csv"))
    clips = [match_events(read_events(p, 30).events, rallyarb_plus(read_track(p, 30, 1280, 720)), 30) for p in paths]
    assert min(counts.f1 for counts in pooled(clips)) >= 0.9


def test_rallyarb_plus_on_the_development_tracks(rallyarb_plus, data):
    clips = [decoded(rallyarb_plus, data, name) for name in ("tennis_demo3", "felix", "clay_am_40s", "hard_pro_40s")]
    bounces, hits = pooled(clips)
    assert bounces.f1 >= 0.93
    assert hits.f1 >= 0.85
    assert hits.offset_s <= 0.025
    found = [m for clip in clips for m in clip.matches if m.verdict(()) == "correct" and m.event.label == "H"]
    assert sum(match.predicted.player == match.annotated.player for match in found) >= 0.9 * len(found)
