"""What each result was made from, in a record that lies beside it.

A result is up to date if its record states the recipe that would make it now, and the result still has the recorded
content. Dates and `.snakemake/` play no part, so a study may be copied, moved or killed at any moment.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

RESULTS = Path("results")
DOWNLOADS = ".rallyflow"
"""The study's folder for downloaded weights: a cluster's nodes see it, and it is not shared with the results."""
STATE = Path(".snakemake/rallyflow")
"""The study's folder in which a run of the workflow keeps its caches and its lock. Losing it loses no work."""
RECORDS = ".provenance"
"""The name of the folder of provenance records, which each folder of results has."""
SAMPLED_SUFFIXES = (".mp4", ".npz", ".pt")
"""The suffixes of results that may be large, and are hashed by samples. Nobody edits one in place, and .npz and .pt
files end in checksums of their content."""
SAMPLED_END_BYTES = 1 << 19
SAMPLES = 64
SAMPLE_BYTES = 1 << 12
DIGEST_CHARACTERS = 16


@dataclass(frozen=True)
class Task:
    """One rule's work on one row or piece, or on the study as a whole. A job is one task, or a batch of them."""

    name: str
    """The task's name in messages: its rule and its wildcards."""
    inputs: dict[str, list[str]]
    outputs: dict[str, str]
    params: dict[str, Any]
    """The task's params: the settings, the row's cells and the fingerprint of the code."""
    is_costly: bool = False
    """Whether the task is slow, so that its old results are kept in `set_aside/`, and reused if they match."""

    @cached_property
    def id(self) -> str:
        return short_hash(next(iter(self.outputs.values())).encode())


@dataclass(frozen=True)
class Recipe:
    """The params and input hashes that determine a task's results. With no id or folder, it outlasts a renaming."""

    params: dict[str, Any]
    inputs: dict[str, list[str]]
    """The identity of each input file by its content, under the input's name in the rule."""

    @property
    def key(self) -> str:
        return short_hash(json.dumps(vars(self), sort_keys=True).encode())


@dataclass(frozen=True)
class Record:
    recipe: Recipe
    digest: str
    """A hash of a result file's content, by which an edit of it is noticed."""
    warnings: list[str]
    """The warnings of the task that made the result."""

    def write(self, result: Path) -> None:
        record_path(result).parent.mkdir(parents=True, exist_ok=True)
        record_path(result).write_text(json.dumps(asdict(self), ensure_ascii=False, sort_keys=True), encoding="utf-8")


def record_path(result: Path) -> Path:
    return result.parent / RECORDS / f"{result.name}.json"


def read_record(result: Path) -> Record | None:
    """Read a result's provenance record. None where it has none, or a damaged one."""
    try:
        stored = json.loads(record_path(result).read_bytes())
        return Record(Recipe(**stored["recipe"]), stored["digest"], stored["warnings"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def recorded_warnings(results: Iterable[str | Path]) -> list[str]:
    """The warnings of the tasks that made these results, each once."""
    records = filter(None, (read_record(Path(result)) for result in results))
    return list(dict.fromkeys(warning for record in records for warning in record.warnings))


class Snapshot:
    """Judges whether results are up to date. Each file is read once, so take a new snapshot after any change."""

    def __init__(self) -> None:
        self.identity, self._digest = cache(self._identity), cache(result_digest)
        self._first_state = cache(file_state)

    def recipe(self, task: Task) -> Recipe:
        inputs = {name: [self.identity(name, file) for file in files] for name, files in task.inputs.items() if files}
        return Recipe(json.loads(json.dumps(task.params)), inputs)

    def is_untouched(self, task: Task) -> bool:
        """Whether the task's inputs have their size and date from when they were read. It spares hashing them again."""
        return all(self._first_state(file) == file_state(file) for files in task.inputs.values() for file in files)

    def intact_record(self, result: Path) -> Record | None:
        """A result's provenance record, if the result is there and unchanged since it was made; else None."""
        record = read_record(result) if result.is_file() else None
        return record if record and record.digest == self._digest(result) else None

    def is_current(self, task: Task) -> bool:
        """Whether a task's results are up to date: intact, and made from its present inputs and params."""
        records = [self.intact_record(Path(result)) for result in task.outputs.values()]
        return all(records) and {record.recipe.key for record in records if record} == {self.recipe(task).key}

    def is_made_from(self, result: Path, name: str, source: str, **params: Any) -> bool:
        """Whether a result is intact, and was made with these params and with today's `source` as its input `name`."""
        if (record := self.intact_record(result)) is None:
            return False
        is_same_input = record.recipe.inputs.get(name) == [self.identity(name, source)]
        return is_same_input and params.items() <= record.recipe.params.items()

    def _identity(self, name: str, file: str) -> str:
        """The identity of a task's input file in its provenance record: a hash of its content, never its folder.

        A download is known by its path, as the code and the params fix its content. The report's inputs are known
        with their warnings. The name of a user's table counts, as it chooses the reader and stands in warnings.
        """
        path = Path(file)
        if path.parts[0] == DOWNLOADS:
            return file
        if not path.is_file():
            return "missing"
        self._first_state(file)
        if name == "results" and (record := read_record(path)):
            return short_hash(repr((record.digest, record.warnings)).encode())
        if name in ("video", "videos"):
            return sampled_digest(path)
        if name == "smpl_model":
            return f"{path.parent.name}/{path.name} {_model_digest(path.absolute(), path.stat().st_ctime_ns)}"
        if path.parts[0] == RESULTS.name or name in ("weights", "checkpoint"):
            return self._digest(path)
        return f"{path.name} {file_digest(path)}"


def file_state(file: str) -> tuple[int, int] | None:
    """A file's size, and the time of its last change of any kind, which no program can set back. None if it is gone."""
    with suppress(FileNotFoundError):
        status = Path(file).stat()
        return status.st_size, status.st_ctime_ns
    return None


def short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_CHARACTERS]


def result_digest(path: Path) -> str:
    return sampled_digest(path) if path.suffix in SAMPLED_SUFFIXES else file_digest(path)


@cache
def _model_digest(path: Path, version: int) -> str:
    """A body model's hash, cached while its file's `version` stays: it is large, and every task of a batch reads it."""
    return result_digest(path)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_CHARACTERS]


def sampled_digest(path: Path) -> str:
    """A hash of a large file's size, ends and evenly spaced samples: planning must not read hours of footage."""
    size = path.stat().st_size
    if size <= 2 * SAMPLED_END_BYTES:
        return file_digest(path)
    spans = [(0, SAMPLED_END_BYTES), (size - SAMPLED_END_BYTES, SAMPLED_END_BYTES)]
    spans += [(size * sample // SAMPLES, SAMPLE_BYTES) for sample in range(SAMPLES)]
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start, length in spans:
            file.seek(start)
            digest.update(file.read(length))
    return digest.hexdigest()[:DIGEST_CHARACTERS]
