"""Which clips the spotter is trained on: all the annotated ones, or for `spotter_loco` all but the one it scores."""

import math
from functools import cache
from pathlib import Path

from rallyflow.errors import suggest
from rallyflow.sheets.reading import is_generated
from rallyflow.sheets.rows import ClipRow
from rallyflow.study.config import config_error
from rallyflow.study.provenance import sampled_digest
from rallyflow.study.study import Study

CROSS_VALIDATED = "spotter_loco"


def training_clips(study: Study) -> list[ClipRow]:
    """The annotated clips that the spotter is trained on, in order of name, so that moving a row retrains nothing."""
    settings = study.config.spotter
    clips = (clip for _, clip in sorted(study.sheets.clips.items()) if clip.video and clip.annotations)
    return [clip for clip in clips if settings.steps and clip.split in (settings.train_splits or [clip.split])]


def fold_clips(study: Study, left_out: ClipRow) -> list[ClipRow]:
    """The spotter's training clips that share no frame with the one that is left out, for cross-validation."""
    return [clip for clip in training_clips(study) if not _share_frames(clip, left_out)]


def exposure(study: Study, name: str, clip: ClipRow) -> str:
    """What a spotter could have seen of a clip's labels in training, such as "never" or "trained on it"."""
    if study.config.spotter.checkpoint:
        return "unknown (checkpoint)"
    if name == CROSS_VALIDATED:
        return "cross-validated"
    return "trained on it" if any(_share_frames(clip, other) for other in training_clips(study)) else "never"


def check_training(study: Study, name: str) -> None:
    """Refuse settings with which this spotter would have no weights, or none that were trained as it says."""
    settings, clips = study.config.spotter, study.sheets.clips.values()
    if settings.checkpoint and not Path(settings.checkpoint).is_file():
        raise config_error(f"spotter.checkpoint is '{settings.checkpoint}', which is no file. Mend the path.")
    if settings.checkpoint and Path(settings.checkpoint).resolve().is_relative_to(Path("results").resolve()):
        raise config_error("spotter.checkpoint lies in results/, where a rerun would overwrite it. Name a copy.")
    splits = sorted({clip.split for clip in clips if clip.split})
    for split in settings.train_splits:
        if split not in splits:
            cure = suggest(split, splits) if splits else "Fill the split column of clips.tsv."
            raise config_error(f"spotter.train_splits has '{split}', which is no clip's split. {cure}")
    if settings.backbone and not training_clips(study):
        raise config_error(
            "spotter.backbone has to be trained. Give a clip a video and annotations, or remove the key."
        )
    if name == CROSS_VALIDATED:
        folds = [fold_clips(study, clip) for clip in clips if clip.video and clip.annotations]
        if not folds or not all(folds):
            raise config_error(
                "spotter_loco trains on the clips other than the one that it scores. Give at least two clips a video "
                "of their own and annotations, within spotter.train_splits, and leave spotter.steps above 0."
            )


def _share_frames(first: ClipRow, second: ClipRow) -> bool:
    """Whether two clips share any frame. Two rows may be cut from one video, or from two copies of it."""
    rows = (first, second)
    overlap = max(row.start or 0 for row in rows) < min(row.end or math.inf for row in rows)
    return overlap and len({_content_of(Path(str(row.video)).absolute(), str(row.video)) for row in rows}) == 1


@cache
def _content_of(video: Path, cell: str) -> str:
    return cell if is_generated(cell) else sampled_digest(video)
