import numpy as np
import pytest

from rallyflow.geometry.vectors import length
from rallyflow.motion.anatomy import mass_centre
from rallyflow.motion.reading import read_motion
from rallyflow.synthetic.motion import SHEET_VALUES, write_demo_motion


def demo(folder, plausible):
    write_demo_motion(folder / "demo.npy", plausible)
    return read_motion(folder / "demo.npy", **SHEET_VALUES)


def pressure_beyond_feet(motion):
    """Metres by which the centre of pressure lies beside the feet that are down, in each frame."""
    centre = mass_centre(motion)
    pressure = centre[1:-1, 1] - centre[1:-1, 2] / 9.81 * np.diff(centre[:, 1], 2) * motion.fps**2
    ankles = np.stack([motion.joint(f"{side}_ankle")[1:-1] for side in ("left", "right")])
    down = np.where(ankles[..., 2] < ankles[..., 2].min() + 0.001, ankles[..., 1], np.nan)
    return np.maximum(pressure - np.nanmax(down, axis=0), np.nanmin(down, axis=0) - pressure)


def test_the_sound_motion_is_balanced_and_its_twin_is_not(tmp_path):
    half_a_foot = 0.045
    assert pressure_beyond_feet(demo(tmp_path, plausible=True)).max() < half_a_foot
    assert np.median(pressure_beyond_feet(demo(tmp_path, plausible=False))) > 4 * half_a_foot


@pytest.mark.parametrize("plausible", [True, False])
def test_the_legs_keep_their_length(plausible, tmp_path):
    motion = demo(tmp_path, plausible)
    for side in ("left", "right"):
        for end in ("hip", "ankle"):
            assert np.ptp(length(motion.joint(f"{side}_knee") - motion.joint(f"{side}_{end}"))) < 0.001
