"""What the spotter is trained on, and whether a study can run the systems that read pixels."""

import json
import math
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError, suggest
from rallyflow.study.rows import ClipRow
from rallyflow.study.study import Study, Wildcards, as_input, digest

BACKBONE_FILE = "results/weights/spotter_backbone.pt"
SPOTTER_FILE = "results/spotter/spotter.pt"
SPOTTER_WARNINGS = "results/spotter/warnings.txt"


class Training:
    """Input functions of the spotter's rules. A job with a `clip` wildcard is the fold that leaves that clip out."""

    def __init__(self, study: Study) -> None:
        self.study, self.settings = study, study.config.spotter

    def clips(self, wildcards: Wildcards) -> list[ClipRow]:
        left_out = wildcards.get("clip")
        return fold_clips(self.study, self.study.sheets.clips[left_out]) if left_out else training_clips(self.study)

    def videos(self, wildcards: Wildcards) -> list[str]:
        return [path for clip in self.clips(wildcards) for path in as_input(clip.video)]

    def probes(self, wildcards: Wildcards) -> list[str]:
        return [f"results/clips/{clip.clip}/video.json" for clip in self.clips(wildcards)]

    def annotations(self, wildcards: Wildcards) -> list[str]:
        return [path for clip in self.clips(wildcards) for path in as_input(clip.annotations)]

    def cells(self, wildcards: Wildcards) -> list[dict[str, Any]]:
        return [{"start": clip.start, "end": clip.end, "names": clip.names} for clip in self.clips(wildcards)]

    def digests(self, wildcards: Wildcards) -> list[str | None]:
        files = ((digest(clip.video, "video"), digest(clip.annotations)) for clip in self.clips(wildcards))
        return [self.checkpoint_digest(wildcards), *(value for pair in files for value in pair)]

    def checkpoint_digest(self, wildcards: Wildcards) -> str | None:
        return digest(self.settings.checkpoint)

    def start(self, wildcards: Wildcards) -> list[str]:
        """The weights that training starts from, unless they are the included ones."""
        return as_input(self.settings.checkpoint) or ([BACKBONE_FILE] if self.settings.backbone else [])

    def spotter(self, wildcards: Wildcards) -> list[str]:
        return as_input(self.settings.checkpoint) or [SPOTTER_FILE]

    def warnings(self, wildcards: Wildcards) -> list[str]:
        return [] if self.settings.checkpoint else [SPOTTER_WARNINGS]

    @staticmethod
    def kiloframes(files: Any) -> float:
        """Thousands of frames in all the clips of a training."""
        return sum(json.loads(Path(probe).read_text(encoding="utf-8"))["frames"] for probe in files.probes) / 1000

    @property
    def cost(self) -> float:
        """Of a frame, in time and memory, as a multiple of the default's. A named backbone counts as a ResNet-18."""
        return (self.settings.frame_size / 288) ** 2 * (10 if self.settings.backbone or self.settings.checkpoint else 1)


def training_clips(study: Study) -> list[ClipRow]:
    """By name, so that moving a row retrains nothing."""
    settings = study.config.spotter
    clips = (clip for _, clip in sorted(study.sheets.clips.items()) if clip.video and clip.annotations)
    return [clip for clip in clips if settings.steps and clip.split in (settings.train_splits or [clip.split])]


def fold_clips(study: Study, left_out: ClipRow) -> list[ClipRow]:
    return [clip for clip in training_clips(study) if not share_frames(clip, left_out)]


def share_frames(first: ClipRow, second: ClipRow) -> bool:
    """Two rows may be cut from one video, or from two copies of it."""
    rows = (first, second)
    overlap = max(row.start or 0 for row in rows) < min(row.end or math.inf for row in rows)
    return overlap and len({digest(row.video, "video") or row.video for row in rows}) == 1


def spotter_exposure(study: Study, clip: ClipRow) -> str:
    if study.config.spotter.checkpoint:
        return "unknown (checkpoint)"
    return "trained on it" if any(share_frames(clip, other) for other in training_clips(study)) else "never"


def fold_exposure(study: Study, clip: ClipRow) -> str:
    return "unknown (checkpoint)" if study.config.spotter.checkpoint else "cross-validated"


def check_spotter(study: Study) -> None:
    _require("timm", extra="spotter")
    settings = study.config.spotter
    if settings.checkpoint and not Path(settings.checkpoint).is_file():
        raise config_error(f"spotter.checkpoint is '{settings.checkpoint}', which is no file. Mend the path.")
    if settings.checkpoint and Path(settings.checkpoint).resolve().is_relative_to(Path("results").resolve()):
        raise config_error("spotter.checkpoint lies in results/, where a rerun would overwrite it. Name a copy.")
    splits = sorted({clip.split for clip in study.sheets.clips.values() if clip.split})
    for split in settings.train_splits:
        if split not in splits:
            cure = suggest(split, splits) if splits else "Fill the split column of clips.tsv."
            raise config_error(f"spotter.train_splits has '{split}', which is no clip's split. {cure}")
    if settings.backbone and not training_clips(study):
        raise config_error(
            "spotter.backbone has to be trained. Give a clip a video and annotations, or remove the key."
        )


def check_folds(study: Study) -> None:
    check_spotter(study)
    folds = [fold_clips(study, clip) for clip in study.sheets.clips.values() if clip.video and clip.annotations]
    if not folds or not all(folds):
        raise config_error(
            "spotter_loco trains on the clips other than the one that it scores. Give at least two clips a video "
            "of their own and annotations, within spotter.train_splits, and leave spotter.steps above 0."
        )


def check_vlm(study: Study) -> None:
    _require("openai", extra="vlm")
    if not (study.config.vlm.endpoint and study.config.vlm.model):
        raise config_error(
            "the system vlm sends frames to a server, and has no default. Set vlm.endpoint and vlm.model."
        )


def config_error(message: str) -> InputError:
    return InputError(f"config/config.yaml: {message}")


def _require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise config_error(f"the system {extra} needs {module}. Install it with: pip install 'rallyflow[{extra}]'")
