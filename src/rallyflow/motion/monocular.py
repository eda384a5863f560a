"""Monocular 3D pose: the near player of a video as a motion on the court."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from rallyflow.court.cameras import CourtCameras
from rallyflow.errors import InputError, warn
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import Y_AXIS, Z_AXIS, length
from rallyflow.motion.gaps import MAX_GAP_S
from rallyflow.motion.lifting.fit import fit_motion
from rallyflow.motion.lifting.keypoint_rays import KeypointRays
from rallyflow.motion.lifting.lifter import Lifted, lift
from rallyflow.motion.lifting.placing import STATURE_M, Standing, levelling, on_floor_at_zero, on_own_floor
from rallyflow.motion.motion import Motion
from rallyflow.players.poses import NEAR, PlayerPoses
from rallyflow.skeletons.joints import CORE_JOINTS, SIDES
from rallyflow.skeletons.keypoint_names import COCO17
from rallyflow.skeletons.layouts import SKELETONS
from rallyflow.video.timeline import Timeline

LEG_ENDS = [COCO17.index(f"{side}_{part}") for side in SIDES for part in ("hip", "ankle")]
"""The COCO indices of the hips and ankles, which must be in the picture: a pose model guesses at those outside it."""
MIN_STRETCH_S = 1.0
"""The shortest run of video frames that is lifted to 3D, in seconds: about one stroke, or two steps."""
MAX_JUMP = 0.5
"""The most that a player's box moves between two frames, in box heights. One that moves further is someone else's."""


class Sighted(NamedTuple):
    """The input to a monocular motion fit: a player's keypoint rays, lifted 3D poses and floor, with Z up."""

    rays: KeypointRays
    lifted: Lifted
    standing: Standing
    is_on_court: bool
    """Whether a player's lifted poses are in court coordinates, and not in those of a guessed camera."""
    cameras: dict[int, Camera]
    """The cameras that filmed a lifted player, in the poses' world coordinates, by frame number."""


def lift_near_player(
    poses: PlayerPoses,
    timeline: Timeline,
    start: float = 0.0,
    end: float | None = None,
    cameras: CourtCameras | None = None,
) -> Motion:
    """The near player's 3D motion, over their longest unbroken track between `start` and `end` seconds of the video.

    It is in court coordinates. With no court, it starts over the origin of a floor at zero.
    """
    return fit_player(sight_near_player(poses, timeline, start, end, cameras), timeline.fps)[0]


def fit_player(sighted: Sighted, fps: float) -> tuple[Motion, np.ndarray]:
    """Fit a 3D motion to a player's lifted poses. Returns it and its (3,) origin in the cameras' world, in metres."""
    motion = fit_motion(sighted.rays, sighted.lifted, sighted.standing, fps, balanced=True)
    warn(
        "This motion was fitted to one camera, with fixed bones, planted feet and a body that its feet can carry. "
        "Sliding, floating and leaning cannot be judged on it."
    )
    if sighted.is_on_court:
        return motion, np.zeros(3)
    origin = np.append(motion.joint("pelvis")[0, :2], sighted.standing.floor_m)
    return replace(motion, positions=motion.positions - origin), origin


def sight_near_player(
    poses: PlayerPoses,
    timeline: Timeline,
    start: float,
    end: float | None,
    cameras: CourtCameras | None,
    around: int | None = None,
) -> Sighted:
    """The near player's keypoint rays, lifted poses and floor, over their longest track or that with frame `around`."""
    span = _span(timeline, start, end)
    frames = _longest_stretch(poses, span) if around is None else _stretch_around(poses, span, around)
    known = {frame: camera for frame in frames.tolist() if cameras and (camera := cameras.at(frame))}
    if known:
        rays = _rays(poses, span, frames, known)
        lifted = lift(rays.directions, rays.confidence, Z_AXIS)
        if standing := on_floor_at_zero(lifted, rays.origins):
            return Sighted(rays, lifted, standing, is_on_court=True, cameras=known)
    cause = "The player does not stand on the court that was found" if known else "No court is seen"
    warn(
        f"{cause}, so the lens is taken to cover 53 degrees and the player to be {STATURE_M} m tall, and the "
        "vertical is judged from the poses. Distances and speeds are rough."
    )
    camera = Camera.uncalibrated(span.width, span.height)
    rays = _rays(poses, span, frames, {int(frames[0]): camera})
    turn = levelling(rays, top=-Y_AXIS)
    rays, known = rays.turned(turn), {int(frames[0]): replace(camera, rotation=camera.rotation @ turn.T)}
    lifted = lift(rays.directions, rays.confidence, Z_AXIS)
    return Sighted(rays, lifted, on_own_floor(lifted, rays.origins), is_on_court=False, cameras=known)


def nearest_cameras(frames: np.ndarray, cameras: dict[int, Camera]) -> list[int]:
    """For each frame number, the number of the nearest frame that has a calibrated camera."""
    known = np.array(list(cameras))
    return known[np.interp(frames, known, np.arange(len(known))).round().astype(int)].tolist()


def _rays(poses: PlayerPoses, span: Timeline, frames: np.ndarray, cameras: dict[int, Camera]) -> KeypointRays:
    """The rays through a player's 2D keypoints, warped by the camera's motion into the nearest calibrated frame."""
    keypoints = poses.keypoints[frames - poses.first_frame, NEAR].astype(float)
    keypoints[~keypoints[..., :2].any(axis=2)] = np.nan  # Other pose models put a hidden joint at (0, 0).
    keypoints = SKELETONS["coco17"].select(keypoints)[:, : len(CORE_JOINTS)]
    nearest = nearest_cameras(frames, cameras)
    directions = np.array(
        [
            cameras[other].rays(cv2.perspectiveTransform(pose[None, :, :2].copy(), span.motion(frame, other))[0])
            for pose, frame, other in zip(keypoints, frames, nearest, strict=True)
        ]
    )
    directions[np.isnan(keypoints[..., 0])] = np.nan  # OpenCV moves NaN to (0, 0).
    origins = np.array([cameras[other].position for other in nearest])
    time = span.time[frames - span.first_frame]
    return KeypointRays.resampled(time, origins, directions, keypoints[..., 2])


def _span(timeline: Timeline, start: float, end: float | None) -> Timeline:
    span = timeline.between(start, end)
    if not len(span):
        wanted = f"from {start:g} s on" if end is None else f"from {start:g} to {end:g} s"
        raise InputError(
            f"the motion is to be taken {wanted}, but its clip runs from {timeline.time[0]:.2f} to "
            f"{timeline.time[-1]:.2f} s. Set start and end within that, in the video's seconds."
        )
    return span


def _stretches(poses: PlayerPoses, span: Timeline) -> list[np.ndarray]:
    """The runs of frame numbers that show the near player whole, split at each scene cut, jump or long gap."""
    keypoints = poses.keypoints[:, NEAR, :, :2]
    feet_shown = Camera.uncalibrated(span.width, span.height).sees(keypoints[:, LEG_ENDS]).all(axis=1)
    posed = np.isfinite(keypoints).all(axis=(1, 2))
    frames = np.intersect1d(poses.first_frame + np.flatnonzero(feet_shown & posed), span.frames)

    boxes = poses.boxes[frames - poses.first_frame, NEAR]
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    heights = boxes[:, 3] - boxes[:, 1]
    jumps = length(np.diff(centres, axis=0)) > MAX_JUMP * heights[:-1]
    gaps = np.diff(span.time[frames - span.first_frame]) > MAX_GAP_S
    cuts = np.diff(np.searchsorted(span.cuts, frames, side="right")) > 0
    return np.split(frames, 1 + np.flatnonzero(jumps | gaps | cuts))


def _stretch_around(poses: PlayerPoses, span: Timeline, frame: int) -> np.ndarray:
    for stretch in filter(len, _stretches(poses, span)):
        if stretch[0] <= frame <= stretch[-1] and np.ptp(span.time[stretch - span.first_frame]) >= MIN_STRETCH_S:
            return stretch
    raise InputError(
        f"the near player is not seen whole, feet included, for {MIN_STRETCH_S:g} s around frame {frame}. "
        "Name another shot."
    )


def _longest_stretch(poses: PlayerPoses, span: Timeline) -> np.ndarray:
    stretch = max(_stretches(poses, span), key=len)
    time = span.time[stretch - span.first_frame]
    if len(time) < 2 or np.ptp(time) < MIN_STRETCH_S:
        raise InputError(
            f"the near player is never seen, feet included, for {MIN_STRETCH_S:g} s on end. "
            "Set start and end to where they are."
        )
    if np.ptp(span.time) - np.ptp(time) > MAX_GAP_S:
        warn(
            f"Only {time[0]:.1f} to {time[-1]:.1f} s of the clip is used: the longest stretch in "
            "which the near player is seen without a break. Set start and end to choose another."
        )
    return stretch
