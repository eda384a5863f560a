"""What each result was made from, in a record that lies beside it.

A result is up to date if its record states the recipe that would make it now, and the result still has the recorded
content. Dates and `.snakemake/` play no part, so a study may be copied, moved or killed at any moment.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

RECORDS = ".provenance"
"""The folder of records, in each folder of results."""
VIDEO_INPUTS = ("video", "videos")
"""The names under which rules take the user's videos."""
SAMPLED_SUFFIXES = (".mp4", ".npz", ".pt")
"""Results that may be large. Nobody edits one in place, and the last two end in a checksum of all their content."""
SAMPLED_END_BYTES = 1 << 19
SAMPLES = 64
SAMPLE_BYTES = 1 << 12
DIGEST_CHARACTERS = 16


@dataclass(frozen=True)
class Recipe:
    """All that shapes a job's results."""

    params: dict[str, Any]
    """Its settings, the cells of its row, and the fingerprint of its code."""
    inputs: dict[str, list[str]]
    """By the input's name in the rule, the identity of each file."""

    def differences(self, other: "Recipe") -> list[str]:
        """The names of the params and inputs that differ."""
        pairs = (self.params, other.params), (self.inputs, other.inputs)
        return sorted(
            {name for ours, theirs in pairs for name in {*ours, *theirs} if ours.get(name) != theirs.get(name)}
        )


@dataclass(frozen=True)
class Record:
    recipe: Recipe
    digest: str
    """Of the result."""
    warnings: list[str]
    """Those of the job that made it."""

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), ensure_ascii=False, sort_keys=True), encoding="utf-8")


def record_path(result: Path) -> Path:
    return result.parent / RECORDS / f"{result.name}.json"


def read_record(result: Path) -> Record | None:
    """None for a file with no record or a damaged one, of which nothing is known."""
    try:
        stored = json.loads(record_path(result).read_bytes())
        return Record(Recipe(**stored["recipe"]), stored["digest"], stored["warnings"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def recorded_warnings(results: Iterable[str | Path]) -> list[str]:
    """The warnings of the jobs that made these results, each once."""
    records = filter(None, (read_record(Path(result)) for result in results))
    return list(dict.fromkeys(warning for record in records for warning in record.warnings))


class Recipes:
    """Makes the recipes of jobs from the files as they are now. Each file is read once."""

    def __init__(self) -> None:
        self._identities: dict[tuple[str, bool], str] = {}

    def of(self, job: Any) -> Recipe:
        """`job` has Snakemake's `params` and `input`: it is a job of the plan, or the one that a script is given."""
        inputs = {
            name: [self._identity(file, name in VIDEO_INPUTS) for file in files]
            for name, files in named_files(job.input).items()
            if files
        }
        return Recipe(json.loads(json.dumps(dict(job.params.items()))), inputs)

    def _identity(self, file: str, is_video: bool) -> str:
        if (file, is_video) not in self._identities:
            self._identities[file, is_video] = _identity(Path(file), is_video)
        return self._identities[file, is_video]


def _identity(path: Path, is_video: bool) -> str:
    """A result is known by its record, and so by all that lies upstream. A user's file is known by its content.

    Its folder does not count, so that mending a path reruns nothing. Its name does, as it chooses the reader and
    stands in warnings; but not a video's, which may have hours of work behind it.
    """
    if path.parts[0] == "results" and record_path(path).is_file():
        return file_digest(record_path(path))
    if not path.is_file():
        return "missing"
    return sampled_digest(path) if is_video else f"{path.name} {file_digest(path)}"


def is_made_from(result: Path, name: str, source: Path, **params: Any) -> bool:
    """Whether a result is as its job left it, made with these params and with today's `source` as its input `name`."""
    if not result.is_file() or (record := read_record(result)) is None:
        return False
    is_same_input = record.recipe.inputs.get(name) == [_identity(source, name in VIDEO_INPUTS)]
    return (
        is_same_input
        and record.recipe.params | params == record.recipe.params
        and record.digest == result_digest(result)
    )


def named_files(files: Mapping[str, Any]) -> dict[str, list[str]]:
    """A job's inputs or outputs by name. Snakemake gives a lone file as it is, and others as a list."""
    return {name: [str(file) for file in ([some] if isinstance(some, str) else some)] for name, some in files.items()}


def result_digest(path: Path) -> str:
    return sampled_digest(path) if path.suffix in SAMPLED_SUFFIXES else file_digest(path)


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
