"""A motion from the 2D poses of one calibrated camera, in that camera's world."""

from dataclasses import replace

import numpy as np

from rallyflow.errors import InputError, suggest, warn
from rallyflow.geometry.camera import Camera
from rallyflow.geometry.vectors import Z_AXIS, degrees_between, length
from rallyflow.motion.coordinates import UNITS, UP_AXES
from rallyflow.motion.formats.recording import frame_rate, frames_between
from rallyflow.motion.gaps import MAX_GAP_FRAMES, MAX_GAP_S, runs
from rallyflow.motion.lifting.fit import fit_motion
from rallyflow.motion.lifting.keypoint_rays import KeypointRays
from rallyflow.motion.lifting.lifter import Lifted, lift
from rallyflow.motion.lifting.placing import STATURE_M, Standing, at_stature, levelling, on_floor_at_zero, on_own_floor
from rallyflow.motion.lifting.windows import FPS
from rallyflow.motion.motion import Motion
from rallyflow.motion.preconditions import check_pace, warn_outside_method
from rallyflow.motion.reading import Declared
from rallyflow.motion.views import Views
from rallyflow.skeletons.joints import CORE_JOINTS

MIN_JOINTS = 6
"""The fewest 2D keypoints that a frame must have for the person to count as seen in it."""
MIN_PIXELS = 10
"""The least size in pixels of a person's 2D pose. A smaller one is in another unit, and is refused."""
LONGEST_GUESS_S = 1.0
"""The most seconds for which the lifting network has learnt to fill in an occluded joint. More gets a warning."""
DOUBTFUL_MISS_M = 0.06
"""The median distance in metres of lifted joints from their rays that gets a warning. Standing people give 0.035."""
WRONG_MISS_M = 0.1
"""The median distance in metres of lifted joints from their rays at which the keypoints are not those of a body."""
UPRIGHT_DEGREES = 70.0
"""The largest angle in degrees from the up axis at which a person's trunk or a picture's top counts as upright."""
LEVEL_DEGREES = 8.0
"""The largest angle in degrees between a calibration's up axis and the poses' vertical that counts as level."""


def lift_view(views: Views, camera: Camera, declared: Declared) -> Motion:
    """Lift one calibrated camera's 2D poses to a motion in metres with Z up. A floor at zero sets the scale."""
    fps = frame_rate(views.path, views.fps, declared.fps)
    frames = frames_between(views.path, views.pixels.shape[1], fps, declared.start, declared.end)
    pixels, confidence = (each[0, frames, : len(CORE_JOINTS)] for each in (views.pixels, views.confidence))
    _check_keypoints(views, pixels, frames, fps)
    time = np.array(frames) / fps
    rays = KeypointRays.resampled(time, np.tile(camera.position, (len(time), 1)), camera.rays(pixels), confidence)
    turn = _to_z_up(views, rays, camera, declared.up)
    rays = rays.turned(turn)
    lifted = lift(rays.directions, rays.confidence, Z_AXIS)
    _check_body(views, rays, lifted)

    scale, standing = _unit_and_standing(views, rays, lifted, declared.units)
    rays = replace(rays, origins=rays.origins * scale)
    if standing is None:
        rotation = levelling(rays, top=-turn @ camera.rotation[1])
        tilt, is_own_frame = degrees_between(rotation[2], Z_AXIS), np.allclose(camera.rotation, np.eye(3))
        if (is_own_frame or tilt > LEVEL_DEGREES) and declared.up in (None, "auto"):
            warn(f"The camera's world seems tilted by {tilt:.0f} degrees, and was levelled. Declare up to keep it.")
            rays, turn = rays.turned(rotation), rotation @ turn
            lifted = lift(rays.directions, rays.confidence, Z_AXIS)
        warn(
            f"The person does not stand on a floor at zero, so they are taken to be {STATURE_M} m tall, which sets "
            "their distance. For their true size, give the camera in a world whose floor is at zero."
        )
        standing = on_own_floor(lifted, rays.origins)
    motion = replace(fit_motion(rays, lifted, standing, fps), from_file=turn * scale)
    check_pace(views.path, motion)
    warn_outside_method(motion)
    return motion


def _check_keypoints(views: Views, pixels: np.ndarray, frames: range, fps: float) -> None:
    seen = ~np.isnan(pixels[..., 0])
    for gap in runs(seen.sum(axis=1) < MIN_JOINTS):
        if len(gap) > max(MAX_GAP_FRAMES, MAX_GAP_S * fps) or len(gap) == len(frames):
            raise InputError(
                f"{views.path}: the person is missing in frames {frames[gap[0]]} to {frames[gap[-1]]}, which is too "
                "long to fill. Set start and end to a stretch that shows them."
            )
    across = np.nanmedian(length(np.fmax.reduce(pixels, axis=1) - np.fmin.reduce(pixels, axis=1)))
    if across < MIN_PIXELS:
        raise InputError(f"{views.path}: the person is {across:.2g} pixels across. Give the poses in pixels.")
    longest = (max(map(len, runs(~joint)), default=0) / fps for joint in seen.T)
    if guessed := [name for name, seconds in zip(CORE_JOINTS, longest, strict=True) if seconds > LONGEST_GUESS_S]:
        warn(f"Unseen for over {LONGEST_GUESS_S:g} s on end, and guessed by the lifter: {', '.join(guessed)}.")


def _check_body(views: Views, rays: KeypointRays, lifted: Lifted) -> None:
    """Refuse 2D keypoints that lie far from the 3D body lifted from them, as happens when their order is wrong."""
    miss = np.nanmedian(rays.misses(rays.origins[:, None] + at_stature(lifted, STATURE_M)))
    finding = f"the keypoints lie {100 * miss:.0f} cm from the body that fits them best"
    cure = "Set skeleton to the one that the file uses, and give x then y, with y down."
    if not miss < WRONG_MISS_M:
        raise InputError(f"{views.path}: {finding}. {cure}")
    if degrees_between(_trunk(rays), Z_AXIS) > UPRIGHT_DEGREES:
        warn(f"The person is not upright in the picture. That is right only if they lie down. {cure}")
    elif miss > DOUBTFUL_MISS_M:
        warn(f"The lifted poses are rough: {finding}. {cure}")


def _trunk(rays: KeypointRays) -> np.ndarray:
    """(3,) a trunk's direction as the camera sees it: the thorax's ray less the pelvis's, summed over all frames."""
    seen = Motion(CORE_JOINTS, rays.directions, FPS)
    return np.nansum(seen.joint("thorax") - seen.joint("pelvis"), axis=0)


def _to_z_up(views: Views, rays: KeypointRays, camera: Camera, up: str | None) -> np.ndarray:
    """(3, 3) the rotation from a calibration's axes to Z up.

    An undeclared up axis is that nearest the picture's top.
    """
    top = -camera.rotation[1]
    nearest = max(UP_AXES, key=lambda name: UP_AXES[name][2] @ top)
    if up is None or up == "auto":
        return UP_AXES[nearest]
    if up not in UP_AXES:
        raise InputError(f"{views.path}: there is no up axis '{up}'. {suggest(up, [*UP_AXES, 'auto'])}")
    if degrees_between(np.array([top, _trunk(rays)]), UP_AXES[up][2]).min() > UPRIGHT_DEGREES:
        raise InputError(f"{views.path}: up is {up}, but the camera's top is towards {nearest}. Set up to {nearest}.")
    return UP_AXES[up]


def _unit_and_standing(
    views: Views, rays: KeypointRays, lifted: Lifted, declared: str | float | None
) -> tuple[float, Standing | None]:
    """Metres per unit of a camera's position, and the person's height if they stand on a floor at zero, or None."""
    if isinstance(declared, str) and declared not in UNITS:
        raise InputError(
            f"{views.path}: there is no unit '{declared}'. Set units to m, cm, mm, or the metres per unit."
        )
    scales = [UNITS[declared] if isinstance(declared, str) else declared] if declared else list(UNITS.values())
    for scale in scales:
        if standing := on_floor_at_zero(lifted, rays.origins * scale):
            return scale, standing
    if not declared and rays.origins.any():
        warn("Nothing shows the unit of the camera's position, so it is taken to be metres. Set units if it is not.")
    return scales[0] if declared else 1.0, None
