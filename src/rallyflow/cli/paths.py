"""Find the files in a user's folders, and choose the path under which a sheet names each."""

from collections.abc import Iterator
from pathlib import Path

STUDY_FOLDERS = ("config", "results", "logs", "set_aside", "proxies", "cuts")
"""The folders that rallyflow makes in a study, which are not searched for a user's input files."""
STUDY_MARKS = ("config.yaml", "clips.*", "motions.*")
"""The files of which any one, in a folder's `config/`, makes that folder a study."""

FileIdentity = tuple[int, int]


def identity(path: Path) -> FileIdentity:
    """A file's device and inode: equal for every name of one file, through links and in any letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def files_under(folder: Path, study: Path) -> Iterator[Path]:
    """Every file in a folder and below it, in order of name, but for hidden ones and those that any study made.

    Links to folders are followed, each folder once. A broken link and a folder that cannot be listed are given
    too, so that the caller can report them.
    """
    return _walk(folder, study.resolve(), set())


def _walk(folder: Path, study: Path, visited: set[FileIdentity]) -> Iterator[Path]:
    visited.add(identity(folder))
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except PermissionError:
        yield folder
        return
    is_study = folder.resolve() == study or any(any((folder / "config").glob(mark)) for mark in STUDY_MARKS)
    for entry in entries:
        if not entry.is_dir():
            yield entry
        elif not (is_study and entry.name in STUDY_FOLDERS) and identity(entry) not in visited:
            yield from _walk(entry, study, visited)


def stored_path(path: Path, study: Path) -> str:
    """A file's path as a sheet stores it: relative if it is inside the study, so that the study can move.

    A link inside the study that leads out of it moves with the study, and counts as inside. A link to a file of
    another suffix is never followed, since the suffix chooses the reader.
    """
    study = study.resolve()
    path = path.absolute()
    candidates = [path.resolve()] if path.resolve().suffix == path.suffix else []
    candidates += [folder.resolve() / path.relative_to(folder) for folder in path.parents]
    for candidate in candidates:
        if candidate.is_relative_to(study) and ".." not in candidate.parts:
            relative = candidate.relative_to(study).as_posix()
            return f"./{relative}" if relative[0].isspace() else relative  # Cells are read without outer spaces.
    return str(path.parent.resolve() / path.name)
