"""A hash of the code behind a workflow job. It changes with what the code does, not with comments or messages."""

import ast
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.util import resolve_name
from pathlib import Path
from typing import NamedTuple

from rallyflow.study.provenance import STATE, file_digest, short_hash

PACKAGE = Path(__file__).resolve().parents[1]
PLUMBING = tuple(f"rallyflow.{name}" for name in ("study.job", "errors", "files", "progress", "unsupported"))
"""Modules that affect no result, so that they and their imports stay out of the hash of every job's code."""
ENGINES = {name: name for name in ("av", "cma", "filterpy", "onnxruntime", "timm", "torch")} | {
    "ai_edge_litert": "ai-edge-litert",
    "cv2": "opencv-python-headless",
    "mujoco": "mujoco-core",
}
"""By import name, each library whose version is part of a job's code hash, as it may change a result."""
CACHE = STATE / "modules.json"
"""The file that caches parsed modules for hashing jobs' code. Parsing them all would add a second to every run."""


class Module(NamedTuple):
    """What hashing a job's code needs of one source file: its own hash, its imports and the files that it names."""

    digest: str
    imports: list[str]
    """The names that a source file imports, as written, so a relative one starts with dots."""
    file_names: list[str]
    """The file names in a module's string literals, which may be those of its weights or templates."""


class Fingerprints:
    """Hashes the code behind each workflow job, to tell when it must rerun. Each source file is read once."""

    def __init__(self, package: Path = PACKAGE, cache: Path = CACHE) -> None:
        self._package, self._cache = package, cache
        self._parser = short_hash(Path(__file__).read_bytes())
        self._parsed: dict[str, Module] = {}
        """The parsed source files behind the jobs' code hashes, by the hash of each one's bytes."""
        with suppress(OSError, ValueError, KeyError):
            self._parsed = {key: Module(*rest) for key, rest in json.loads(cache.read_bytes())[self._parser].items()}
        self._modules: dict[Path, Module] = {}
        self._fingerprints: dict[tuple[Path, tuple[str, ...]], str] = {}

    def of(self, script: Path, *modules: str) -> str:
        """The hash of a script and these modules, of all that they import, and of the data files that those name."""
        if (script, modules) not in self._fingerprints:
            parsed = len(self._parsed)
            self._fingerprints[script, modules] = self._hash({script, *self._files_of(modules)})
            if len(self._parsed) > parsed:
                self._save()
        return self._fingerprints[script, modules]

    def _hash(self, roots: set[Path]) -> str:
        sources: set[Path] = set()
        pending = roots
        while pending:
            sources |= pending
            pending = {file for source in pending for file in self._files_of(self._imports(source))} - sources
        modules = [self._module(source) for source in sources]
        named = {(self._part(source), name) for source in sources for name in self._module(source).file_names}
        data = [file_digest(path) for path in _data_files(self._package) if (self._part(path), path.name) in named]
        engines = map(_version, ENGINES.keys() & {name.split(".")[0] for module in modules for name in module.imports})
        return short_hash(" ".join(sorted([*(module.digest for module in modules), *data, *engines])).encode())

    def _part(self, path: Path) -> str:
        """The subpackage that a file lies in. A module can name only the data files of its own."""
        return path.relative_to(self._package).parts[0] if path.is_relative_to(self._package) else ""

    def _imports(self, source: Path) -> list[str]:
        is_ours = source.is_relative_to(self._package)
        package = ".".join(source.relative_to(self._package.parent).parts[:-1]) if is_ours else None
        return [resolve_name(name, package) for name in self._module(source).imports]

    def _files_of(self, names: Iterable[str]) -> set[Path]:
        return {file for name in names if not name.startswith(PLUMBING) for file in _run_by_import(self._package, name)}

    def _module(self, source: Path) -> Module:
        if source not in self._modules:
            text = source.read_bytes()
            key = short_hash(text)
            if key not in self._parsed:
                self._parsed[key] = _parse(text)
            self._modules[source] = self._parsed[key]
        return self._modules[source]

    def _save(self) -> None:
        draft = self._cache.with_suffix(f".{os.getpid()}")
        with suppress(OSError):  # The cache only saves time.
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(json.dumps({self._parser: self._parsed}), encoding="utf-8")
            draft.replace(self._cache)


class _WithoutProse(ast.NodeTransformer):
    """An AST transformer that drops what affects no result: docstrings, messages, and imports for type checking."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST | None:
        return None if ast.unparse(node.targets[0]) == "cure" else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_message = isinstance(node.func, ast.Name) and node.func.id in ("InputError", "Kind", "warn")
        return node.func if is_message else self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.orelse if isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING" else node


def _parse(source: bytes) -> Module:
    tree = _WithoutProse().visit(ast.parse(source))
    nodes = list(ast.walk(tree))
    strings = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    file_names = {string.rpartition("/")[2] for string in strings if "." in string and " " not in string}
    imports = {name for node in nodes for name in _imported_by(node)}
    return Module(short_hash(ast.unparse(tree).encode()), sorted(imports), sorted(file_names))


def _imported_by(node: ast.AST) -> Iterator[str]:
    """The dotted names that a statement imports. That of `from a import b` is a.b, as b may be a module."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        parent = "." * node.level + (f"{node.module}." if node.module else "")
        yield from (parent + alias.name for alias in node.names)


@cache
def _run_by_import(package: Path, name: str) -> list[Path]:
    """The package's source files that importing this name runs: its module, and each `__init__.py` above it."""
    parts = name.split(".")
    places = [package.joinpath(*parts[1:depth]) for depth in range(1, len(parts) + 1) if parts[0] == package.name]
    return [file for place in places for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file()]


@cache
def _data_files(package: Path) -> list[Path]:
    folders = (folder for folder in package.iterdir() if folder.is_dir() and not folder.name.startswith("_"))
    return [path for folder in folders for path in folder.rglob("*.*") if path.suffix not in (".py", ".pyc", ".md")]


def _version(module: str) -> str:
    """A library's name and version without its build, such as +cpu, so that a study can move between machines."""
    with suppress(PackageNotFoundError):
        return f"{module} {version(ENGINES[module]).partition('+')[0]}"
    return module
