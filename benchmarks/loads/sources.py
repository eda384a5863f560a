"""How far the loads depend on the motion's source: from cameras, against those from motion capture."""

import numpy as np

from benchmarks.lifting.accuracy import filmed_tennis
from benchmarks.loads.curves import both_sides, columns_of, extension_torques, rms
from benchmarks.motions import H36M_FPS, h36m, h36m_single_views, h36m_views
from benchmarks.registry import Folders, Rows, table
from rallyflow.biomechanics.loads import estimate_loads
from rallyflow.biomechanics.posture import find_posture
from rallyflow.motion.calibrated import motion_from_views
from rallyflow.motion.ground import find_ground
from rallyflow.motion.motion import Motion

WALKS = ("S9_Walking_1", "S9_WalkTogether_1", "S11_Walking_1", "S11_WalkTogether_1")


@table(cpu_minutes=0.5)
def sources(folders: Folders) -> Rows:
    """Loads from cameras, against those from motion capture."""
    truth = h36m(folders.data)
    pairs = {
        "four cameras, 4 walks of Human3.6M": [
            (motion_from_views(*h36m_views(folders, name), fps=H36M_FPS), truth[name]) for name in WALKS
        ],
        "one of those cameras": [
            (motion_from_views(*next(h36m_single_views(folders, name)), fps=H36M_FPS), truth[name]) for name in WALKS
        ],
        "one simulated camera, tennis": list(filmed_tennis(folders.data)),
    }
    yield "RMS from motion capture's loads", "a foot's upward force, body weights", "hip, N m/kg", "knee", "ankle"
    for source, some in pairs.items():
        yield source, *(f"{mean:.2f}" for mean in np.mean([_differences(*pair) for pair in some], axis=0))


def _differences(estimate: Motion, truth: Motion) -> list[float]:
    """The RMS differences of both feet's upward force, and of the hips', the knees' and the ankles' torques."""
    ours, theirs = (columns_of(estimate_loads(find_posture(each, find_ground(each)))) for each in (estimate, truth))
    time = theirs["time"]
    forces = both_sides(time, ours, "fz") - both_sides(time, theirs, "fz")
    return [rms(forces), *map(rms, extension_torques(time, ours) - extension_torques(time, theirs))]
