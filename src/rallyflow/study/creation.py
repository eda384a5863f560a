"""Make a new study from a user's files."""

import re
import shutil
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rallyflow.errors import InputError
from rallyflow.motion.description import describe_motion
from rallyflow.motion.reading import READERS
from rallyflow.study.packaged import DEMO_CONFIG
from rallyflow.study.rows import MAX_ID_BYTES, MotionRow
from rallyflow.tables import write_table
from rallyflow.video.reader import open_video

COLUMNS = {
    "clips.tsv": ("clip", "video", "fps", "width", "height", "annotations", "camera", "start", "end", "court", "notes"),
    "motions.tsv": ("motion", "path", "skeleton", "fps", "units", "up", "start", "end", "method", "action", "notes"),
}
"""Those that the files fill in, and the ones most often wanted next."""


def create_study(study: Path, files: Sequence[Path]) -> list[str]:
    """Write the sheets for these files, or the demo's, and say what was done. All is checked before any is written."""
    sheets = _describe(files)
    config = study / "config"
    for name in sheets or COLUMNS:
        if (config / name).exists():
            raise InputError(
                f"{config / name}: exists, and init never overwrites. Add rows to it, or use a new folder."
            )
    config.mkdir(parents=True, exist_ok=True)
    copied = ["config.yaml"] * (not (config / "config.yaml").exists()) + ([] if sheets else list(COLUMNS))
    for name in copied:
        shutil.copyfile(DEMO_CONFIG / name, config / name)
    for name, rows in sheets.items():
        write_table(config / name, COLUMNS[name], rows)
    unrated = [row["motion"] for row in sheets.get("motions.tsv", []) if not row["fps"]]
    return [
        *(f"Wrote {config / name}" for name in [*copied, *sheets]),
        *(f"Fill in fps for '{motion}' in motions.tsv: its file does not state a frame rate." for motion in unrated),
    ]


def _describe(files: Sequence[Path]) -> dict[str, list[dict[str, Any]]]:
    paths = list(dict.fromkeys(file.resolve() for file in files))
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path}: is not a file. Name videos and motion files.")
        MotionRow.checked(motion="any", path=str(path))  # Refuses the names that no sheet may hold.
    motions = [path for path in paths if path.suffix.lower() in READERS]
    videos = [path for path in paths if path not in motions]
    with warnings.catch_warnings(action="ignore"):  # The run reports them.
        sheets = {
            "clips.tsv": [{"clip": name} | _describe_video(path) for name, path in _named(videos)],
            "motions.tsv": [{"motion": name, "path": path} | describe_motion(path) for name, path in _named(motions)],
        }
    return {name: rows for name, rows in sheets.items() if rows}


def _describe_video(path: Path) -> dict[str, Any]:
    video = open_video(path)
    return {"video": path, "fps": f"{video.fps:.6g}", "width": video.width, "height": video.height}


def _named(paths: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    """Ids from the files' names, distinct in any letter case, and safe on a cluster."""
    taken: set[str] = set()
    for path in paths:
        stem = re.sub(r"[^\w .+()@-]+", "_", unicodedata.normalize("NFC", path.stem))
        stem = stem.encode()[: MAX_ID_BYTES - 8].decode(errors="ignore").strip(". ") or "unnamed"
        name, copy = stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem}_{copy}"
        taken.add(name.casefold())
        yield name, path
