"""The court and the shots in real videos: which are found, a sagging camera, serve speeds, strokes and cost."""

import csv
import json
import tempfile
from functools import cache, cached_property, partial
from pathlib import Path

import cv2
import numpy as np
from ball_speed import cpu_seconds, decode, loop

from rallyflow.ball.detect import detect_ball
from rallyflow.ball.settings import DetectionSettings, TrackingSettings
from rallyflow.ball.tracking import track_ball
from rallyflow.court.cameras import CourtCameras
from rallyflow.court.drawing import draw_court
from rallyflow.court.follow import follow_court
from rallyflow.court.settings import CourtSettings
from rallyflow.events.corrections import choose_events
from rallyflow.events.event import Event, Events
from rallyflow.events.flight.fitting import fit_flights, fit_play
from rallyflow.events.likely_hits import need_of
from rallyflow.events.systems.registry import SYSTEMS
from rallyflow.events.systems.system import Clip
from rallyflow.match.decoding import decode_match
from rallyflow.match.gathering import gather_evidence
from rallyflow.players.estimate import estimate_poses
from rallyflow.players.settings import PlayerSettings
from rallyflow.players.weights import fetch_weights
from rallyflow.video.measure import measure_timeline
from rallyflow.video.onsets import detect_onsets
from rallyflow.video.reader import open_video
from rallyflow.video.writer import write_video

SAG_PIXELS = 40
SAGGING = ("tracknet/video/game9_Clip2/video.mp4", "footage/court_amateur_clay.mp4")
SAME_EVENT_S = 0.15
TIMED = {
    "tracknet/video/game9_Clip3/video.mp4": 4,
    "footage/tv_indoor_paris.mp4": 5,
    "footage/court_indoor_montage_silent.mp4": 1,
    "footage/court_practice_melbourne_360p.mp4": 1,
}
"""Each is looped this often, to about a minute of play. The last one's camera is held by hand."""


@cache
class Stages:
    """A video's results, each made when it is first needed."""

    def __init__(self, path: Path) -> None:
        self.video = open_video(path)
        self.timeline = measure_timeline(self.video)

    @cached_property
    def cameras(self):
        return follow_court(self.video, self.timeline)

    @cached_property
    def track(self):
        return track_ball(detect_ball(self.video, DetectionSettings(), self.onsets)[1], TrackingSettings())

    @cached_property
    def poses(self):
        with tempfile.TemporaryDirectory() as weights:
            fetch_weights(Path(weights))
            need = need_of(self.track, self.track.find_play())
            return estimate_poses(self.video, self.timeline, Path(weights), PlayerSettings(), 1, self.cameras, need)

    @cached_property
    def onsets(self):
        return detect_onsets(self.video)

    def events(self, poses=None) -> Events:
        clip = Clip(track=self.track, poses=poses, cameras=self.cameras, onsets=self.onsets, threads=1)
        return SYSTEMS["rallyarb_plus"]().detect(clip)

    def match(self, events: Events):
        seen = choose_events("rallyarb_plus", events), self.track, self.cameras, self.poses
        return decode_match(gather_evidence(*seen, fit_play(*seen, CourtSettings()), CourtSettings()))

    def shots(self, events: Events):
        return self.match(events).shots


def videos(data: Path, pictures: Path | None) -> None:
    for path in sorted(data.glob("footage/*")):
        if path.name.startswith(("tv_", "court_", "padel", "wall")):
            stages = Stages(path)
            print(f"{path.stem}: a court in {stages.cameras.seen.mean():.0%} of the frames", flush=True)
            rows = np.linspace(0, len(stages.timeline) - 1, 4).astype(int).tolist() if pictures else []
            for frame in stages.video.read(stages.timeline, rows):
                image = frame.rgb().copy()
                if camera := stages.cameras.at(frame.index):
                    draw_court(image, camera)
                cv2.imwrite(str(pictures / f"{path.stem}_{frame.index}.png"), image[..., ::-1])


def sag(data: Path, _: Path | None) -> None:
    """The picture sinks and tilts through the clip. Everything is found anew, and the bounces are compared."""
    for name in SAGGING:
        steady = Stages(data / name)
        lens, last = steady.cameras.at(0).matrix, steady.timeline.time[-1]

        def sagged(frame, lens=lens, last=last):
            turn = cv2.Rodrigues(np.array([1, 0, 0.1]) * SAG_PIXELS / lens[1, 1] * frame.time / last)[0]
            warp = lens @ turn @ np.linalg.inv(lens)
            return frame.time, cv2.warpPerspective(frame.rgb(), warp, frame.size, borderMode=cv2.BORDER_REPLICATE)

        with tempfile.TemporaryDirectory() as folder:
            write_video(Path(folder, "sag.mp4"), map(sagged, steady.video.frames()), steady.video.fps, quality=16)
            moving = Stages(Path(folder, "sag.mp4"))
            size = len(moving.timeline), moving.video.width, moving.video.height
            ways = {
                "found": moving.cameras,
                "typed": follow_court(moving.video, moving.timeline, tuple(map(tuple, steady.cameras.corners()[0]))),
                "not followed": CourtCameras.fixed(moving.cameras.at(0), *size),
            }
            typed = follow_court(steady.video, steady.timeline, tuple(map(tuple, steady.cameras.corners()[0])))
            for way, cameras in ways.items():
                before, after = _bounces(steady, typed if way == "typed" else steady.cameras), _bounces(moving, cameras)
                pairs = np.argwhere(np.abs(before[:, :1] - after[:, 0]) < SAME_EVENT_S).T
                moves = np.linalg.norm(before[pairs[0], 1:] - after[pairs[1], 1:], axis=1)
                print(f"{name}, corners {way}: {len(moves)} of {len(before)} bounces move by {moves.round(2)} m")


def _bounces(stages: Stages, cameras: CourtCameras) -> np.ndarray:
    flights = fit_flights(stages.events(), stages.track, cameras, None, CourtSettings()).by_frame.values()
    return np.array([(flight.landing.time, *flight.landing.place) for flight in flights if flight.landing])


def serves(data: Path, _: Path | None) -> None:
    errors = []
    with (data / "flight" / "serve_speeds.tsv").open() as file:
        for radar in csv.DictReader(file, delimiter="\t"):
            stages, true = Stages(data / radar["video"]), float(radar["speed_kmh"])
            shots = stages.shots(stages.events(stages.poses))
            shot = next((s for s in shots if abs(s.time - float(radar["time"])) < SAME_EVENT_S and s.speed_kmh), None)
            errors.append(abs(shot.speed_kmh / true - 1) if shot else np.inf)
            found = f"{shot.speed_kmh} ± {shot.speed_sd_kmh} km/h, {shot.stroke}" if shot else "no shot"
            print(f"{radar['video']}: radar {true:g}, ours {found}", flush=True)
    print(f"The median error of all {len(errors)}, with no shot as the worst, is {np.median(errors):.1%}")


def strokes(data: Path, _: Path | None) -> None:
    """At the labelled frames, without their strokes and sides; and at the hits that are found from the video."""
    right = {"labelled": [], "found": []}
    for path in sorted(data.glob("court_level/*.json")):
        stages, labels = Stages(data / "footage" / f"{path.stem}.mp4"), json.loads(path.read_text())["events"]
        time = stages.timeline.time
        bare = Events(stages.video.fps, tuple(Event(e["frame"], time[e["frame"]], e["label"]) for e in labels))
        for way, events in (("labelled", bare), ("found", stages.events(stages.poses))):
            shots = stages.shots(events)
            for label in (label for label in labels if label["stroke"]):
                for shot in [shot for shot in shots if abs(shot.time - time[label["frame"]]) < SAME_EVENT_S][:1]:
                    right[way].append(label["stroke"] in (shot.stroke, shot.wing))
                    if not right[way][-1]:
                        print(f"{path.stem}, {way}, frame {label['frame']}: {shot.stroke} for a {label['stroke']}")
    for way, hits in right.items():
        print(f"Strokes at the {way} hits: {sum(hits)} of {len(hits)}, {np.mean(hits):.1%}")


def cost(data: Path, _: Path | None) -> None:
    """CPU time of finding the court, and of the one fit of the flights that the shots and the bounces share."""
    for name, times in TIMED.items():
        with tempfile.TemporaryDirectory() as folder:
            path, short = data / name, Stages(data / name)
            if times > 1:
                loop(data / name, path := Path(folder, "loop.mp4"), times)
            stages = Stages(path)
            court = cpu_seconds(partial(follow_court, stages.video, stages.timeline))
            decoding = cpu_seconds(partial(decode, path))
        fit = partial(fit_flights, short.events(), short.track, short.cameras, None, CourtSettings())
        flights = times * cpu_seconds(fit)
        print(
            f"{name}, {stages.video.height}p, {stages.timeline.time[-1]:.0f} s: decoding {decoding:.2f} CPU-s, "
            f"court {court:.2f}, flights {flights:.2f}; together {(court + flights) / decoding:.2f} decodings"
        )
