"""The `fast` and `paper` presets of the search, and what they cost."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from rallyflow.motion.settings import FPS, CleaningSettings
from rallyflow.physics.body import DOF_NAMES, Joint
from rallyflow.physics.settings import PhysicsSettings

STEP_CPU_S = 25e-6
"""CPU seconds of one simulation step with its share of the search, as measured on one core of an AMD EPYC."""
LQR_ROLLOUTS = 10
"""The CPU time of one iteration of LQR, in rollouts of its window."""
SPRINT_M_S = 5.0
"""The speed in m/s from which a run is a sprint, in which a foot is down for only three or four frames."""
GUESSED_TOE_SHARE = 0.05
"""The toes' share of the soles' weight in the loss, where the skeleton does not give the toes."""
PAPER_MEDIAN_FRAMES = 15
"""The width in frames of the paper's median filter."""


@dataclass(frozen=True)
class Servo:
    """The simulation's time step, with the servos' damping and the floor's softness that suit it."""

    step_s: float
    damping_s: float
    """The servos' ratio of damping to stiffness, kd / kp, in seconds. The paper has 0.1 at every joint."""
    cushion_m: float
    """Metres from the floor at which a sole starts to bear weight; it stiffens as it is pressed. The paper's hard box
    has 0, and stands on one edge at the least tilt, which no foot does."""

    def kd(self, joint: Joint) -> float:
        """A joint's damping, in N m s per radian."""
        return self.damping_s * joint.kp


@dataclass(frozen=True)
class Weights:
    """The weights of the paper's seven losses, then of the three priors with which a small search is enough."""

    com: float
    com_velocity: float
    orientation: float
    pose: float
    velocity: float
    acceleration: float
    feet: float
    soles: float = 0
    """The loss weight on the squared error of the heels' and toes' positions, relative to the centre of mass."""
    toe_share: float = 0.5
    """The toes' share of the loss weight on the soles' horizontal error. The heels have the rest."""
    balance: float = 0
    """The loss weight on the squared error of the capture point at a window's end, so that the next starts balanced."""
    effort: float = 0
    """The loss weight on the squared offsets of the servos' targets."""


@dataclass(frozen=True)
class Preset:
    """The parameters of the simulation's search, all but its seed."""

    servo: Servo
    weights: Weights
    horizon_frames: int
    """The number of frames that one window of the search simulates ahead."""
    stride_frames: float
    """The number of a window's frames that are kept, after which the next window starts."""
    searched: tuple[str, ...]
    """The names of the degrees of freedom whose servo targets the search moves."""
    max_offset: float
    """The most radians by which the search may move a servo's target."""
    iterations: int
    """The most iterations of LQR, or the generations of CMA-ES, in one window."""
    accelerated: bool
    """Whether to add to the paper's method: grounded targets, feedforward torques and the last window's offsets as a
    first guess, smoothed losses, and iterative LQR in place of CMA-ES."""
    population: int = 100
    """The number of candidates in one generation of CMA-ES."""


class WindowSpan(NamedTuple):
    """The frame numbers of one window of the search."""

    start: int
    keep: int
    """The last frame of the window that is kept, at which the next one starts."""
    stop: int
    """The last frame that the window simulates."""


PAPER = Preset(
    servo=Servo(step_s=0.001, damping_s=0.1, cushion_m=0),
    weights=Weights(com=20, com_velocity=0.5, orientation=1, pose=1, velocity=5e-3, acceleration=1e-10, feet=1.5),
    horizon_frames=25,
    stride_frames=12.5,
    searched=DOF_NAMES,
    max_offset=3.14,
    iterations=200,
    accelerated=False,
)
_BALANCING = ("spine_x", "spine_y", "hip_x", "hip_y", "hip_z", "knee_y", "ankle_x", "ankle_y")
"""The angles of the waist and legs by which a body keeps its balance."""
FAST = Preset(
    servo=Servo(step_s=0.01, damping_s=0.025, cushion_m=0.008),
    weights=Weights(
        com=20,
        com_velocity=2,
        orientation=1,
        pose=0.5,
        velocity=1e-3,
        acceleration=0,
        feet=0.05,
        soles=10,
        balance=60,
        effort=1,
    ),
    horizon_frames=20,
    stride_frames=7,
    searched=tuple(name for name in DOF_NAMES if name.endswith(_BALANCING)),
    max_offset=0.35,
    iterations=16,
    accelerated=True,
)


def preset_of(settings: PhysicsSettings) -> Preset:
    """The search's preset that the settings name, with their overrides of its iterations and population."""
    preset = {"fast": FAST, "paper": PAPER}[settings.preset]
    return replace(
        preset, iterations=settings.iterations or preset.iterations, population=settings.population or preset.population
    )


def for_pace(preset: Preset, pace_m_s: float) -> Preset:
    """The search's preset, adjusted for a body that travels at this speed in m/s.

    A sprinter lands four times a second, and each landing multiplies an error, so its windows are shorter. Its limbs
    are too blurred at 25 fps to be followed closely, so its centre of mass counts for more.
    """
    if not preset.accelerated or pace_m_s < SPRINT_M_S:
        return preset
    weights = replace(preset.weights, com=100, com_velocity=20)
    return replace(preset, weights=weights, horizon_frames=12, stride_frames=6)


def for_feet(preset: Preset, has_toes: bool) -> Preset:
    """The search's preset, adjusted for a skeleton with no toe joints: the search then finds each foot's heading."""
    if has_toes or not preset.accelerated:
        return preset
    searched = tuple(name for name in DOF_NAMES if name in preset.searched or name.endswith("ankle_z"))
    return replace(preset, searched=searched, weights=replace(preset.weights, toe_share=GUESSED_TOE_SHARE))


def cleaning_for(settings: PhysicsSettings, cleaning: CleaningSettings | None = None) -> CleaningSettings:
    """The cleaning settings for a preset: `paper` has the paper's median filter, unless the user has set another."""
    cleaning = cleaning or CleaningSettings()
    is_papers = settings.preset == "paper" and "median_frames" not in cleaning.model_fields_set
    return CleaningSettings(median_frames=PAPER_MEDIAN_FRAMES) if is_papers else cleaning


def windows(frames: int, preset: Preset) -> list[WindowSpan]:
    """The overlapping windows in which a motion of this many frames is searched."""
    spans: list[WindowSpan] = []
    start = 0
    last = frames - 1
    while start < last:
        stop = min(start + preset.horizon_frames, last)
        keep = last if stop == last else int((len(spans) + 1) * preset.stride_frames)
        spans.append(WindowSpan(start, keep, stop))
        start = keep
    return spans


def expected_cpu_seconds(frames: int, settings: PhysicsSettings) -> float:
    """The CPU-seconds that `optimise` takes for this many frames at 25 fps, if no window stops early."""
    preset = preset_of(settings)
    seconds = sum(span.stop - span.start for span in windows(frames, preset)) / FPS
    rollouts = LQR_ROLLOUTS if preset.accelerated else preset.population
    return seconds / preset.servo.step_s * rollouts * preset.iterations * STEP_CPU_S
