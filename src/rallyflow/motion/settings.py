"""The user's settings for cleaning a motion and for the SMPL body model."""

from pathlib import Path

from pydantic import Field

from rallyflow.settings import Settings

FPS = 25.0
"""The frame rate of a cleaned motion in frames per second, and so of every score that counts frames."""
ARRAY_SUFFIXES = (".npy", ".npz", ".pkl", ".pickle", ".joblib", ".pt", ".pth")
"""The suffixes of files of arrays. Only they can hold a batch of motions, or SMPL parameters."""


class CleaningSettings(Settings):
    median_frames: int = Field(default=3, ge=1, le=25)
    """Width of the median filter at 25 fps; an even width is widened by one. 3 removes one-frame spikes. The
    paper's 15 lasts longer than a step, and so flattens the swing of a walking foot.
    With `physics.preset: paper` it is 15 unless set."""


class SmplSettings(Settings):
    model: str | None = None
    """Your own SMPL, SMPL+H or SMPL-X model, for motions that are given as its parameters: a file, or a folder with
    one for each gender."""


def model_files(model: Path) -> list[Path]:
    """The body-model files that the setting `smpl.model` names: one file, or the .pkl and .npz files under a folder.

    SMPL-X comes both as .npz and as a far larger .pkl, which is then left out.
    """
    if model.is_file():
        return [model]
    files = {file for file in model.glob("**/*") if file.suffix in (".pkl", ".npz") and not file.name.startswith(".")}
    return sorted(file for file in files if file.suffix == ".npz" or file.with_suffix(".npz") not in files)
