"""Content hashes of code and inputs. As params, they make Snakemake rerun a job when, and only when, one changes."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
PLUMBING = "rallyflow.study.job"
"""Runs every script and shapes no result, so that it and its imports stay out of every hash."""
DIGEST_CHARACTERS = 16
VIDEO_END_BYTES = 1 << 19
VIDEO_SAMPLES = 64
VIDEO_SAMPLE_BYTES = 1 << 12


def code_fingerprint(script: Path) -> str:
    """A hash of a script, the modules it imports at any depth, and the weights and templates that they name."""
    modules: set[Path] = set()
    pending = set(_imports(script))
    while pending:
        modules |= pending
        pending = {found for module in pending for found in _imports(module)} - modules
    named = {path for module in modules for path in _named_data(module)}
    return _digest(file_digest(path).encode() for path in [script, *sorted(modules | named)])


@cache
def file_digest(path: Path) -> str:
    """A hash of a file, or of the files in a folder."""
    if path.is_dir():
        return _digest(file_digest(file).encode() for file in sorted(path.iterdir()) if file.is_file())
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_CHARACTERS]


@cache
def video_digest(path: Path) -> str:
    """A hash of a video's size, ends and evenly spaced samples: planning must not read hours of footage."""
    size = path.stat().st_size
    spans = [(0, VIDEO_END_BYTES), (max(size - VIDEO_END_BYTES, 0), VIDEO_END_BYTES)]
    spans += [(size * sample // VIDEO_SAMPLES, VIDEO_SAMPLE_BYTES) for sample in range(VIDEO_SAMPLES)]
    parts = [str(size).encode()]
    with path.open("rb") as file:
        for start, length in spans:
            file.seek(start)
            parts.append(file.read(length))
    return _digest(parts)


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:DIGEST_CHARACTERS]


@cache
def _imports(source: Path) -> frozenset[Path]:
    names = []
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    ours = (name.split(".")[1:] for name in names if name.startswith("rallyflow.") and name != PLUMBING)
    return frozenset(path for parts in ours if (path := PACKAGE.joinpath(*parts).with_suffix(".py")).is_file())


@cache
def _named_data(module: Path) -> list[Path]:
    source = module.read_text(encoding="utf-8")
    return [path for path in _data_files() if f'{path.name}"' in source]


@cache
def _data_files() -> list[Path]:
    stages = (stage for stage in PACKAGE.iterdir() if stage.is_dir() and not stage.name.startswith("_"))
    return [path for stage in stages for path in stage.rglob("*.*") if path.suffix not in (".py", ".pyc", ".md")]
