"""Write the manual's tables of settings, columns and functions from the code's own docstrings."""

import ast
import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from rallyflow import api
from rallyflow.match import points
from rallyflow.sheets.rows import ClipRow, MotionRow, PredictionRow
from rallyflow.shots import files as shots
from rallyflow.study.config import Config

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = ("config/README.md", "docs/api.md", "docs/points.md", "docs/shots.md")
BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
"""A part of a page that this script or the benchmarks write, with the name of its table."""

Row = Sequence[object]
"""The cells of one row of a table."""


def one_line(docstring: str) -> str:
    return " ".join(docstring.split())


def field_docstrings(kind: type) -> dict[str, str]:
    """By name, the docstring of each field and property of a class and of its bases in this package."""
    found = {}
    for base in reversed([each for each in kind.__mro__ if each.__module__.startswith("rallyflow")]):
        for statement, following in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(statement, ast.AnnAssign) and isinstance(following, ast.Expr):
                found[statement.target.id] = one_line(following.value.value)
        found |= {name: one_line(each.__doc__ or "") for name, each in vars(base).items() if isinstance(each, property)}
    return found


def columns(kind: type, names: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """A row for each column. Those with no docstring share the row of the next that has one."""
    docstrings, waiting = field_docstrings(kind), []
    yield "column", "is"
    for name in names:
        waiting.append(f"`{name}`")
        if docstrings.get(name):
            yield ", ".join(waiting), docstrings[name]
            waiting = []
    if waiting:
        raise ValueError(f"{kind.__name__} has no docstring for {', '.join(waiting)}")


def sheet(kind: type[BaseModel]) -> Iterator[tuple[str, ...]]:
    """A sheet's own columns, and then those that it shares with the others."""
    return columns(kind, dict.fromkeys([*inspect.get_annotations(kind), *inherited_fields(kind)]))


def inherited_fields(kind: type[BaseModel]) -> Iterator[str]:
    """The fields that a model inherits, those of its nearest base first."""
    return (name for base in kind.__mro__[1:] for name in inspect.get_annotations(base) if name in kind.model_fields)


def settings() -> Iterator[tuple[str, ...]]:
    config = Config()
    yield "key", "default", "sets"
    for name, default in config.model_dump(mode="json").items():
        is_section = isinstance(section := getattr(config, name), BaseModel)
        docstrings = field_docstrings(type(section) if is_section else Config.__base__)
        for key, value in default.items() if is_section else [(name, default)]:
            yield f"`{name}.{key}`" if is_section else f"`{key}`", f"`{as_yaml(value)}`", docstrings[key]


def as_yaml(value: object) -> str:
    return json.dumps(value).replace('"', "")


def functions() -> Iterator[tuple[str, ...]]:
    yield "function", "gives"
    for name, function in vars(api).items():
        if name in api.__all__ and inspect.isfunction(function):
            signature = inspect.signature(function)
            bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
            call = str(signature.replace(parameters=bare, return_annotation=signature.empty)).replace("=None", "")
            yield f"`{name}{call}`", one_line(function.__doc__)


TABLES = {
    "clips": lambda: sheet(ClipRow),
    "predictions": lambda: sheet(PredictionRow),
    "motions": lambda: sheet(MotionRow),
    "settings": settings,
    "points": lambda: columns(points.Point, points.COLUMNS),
    "shots": lambda: columns(shots.ShotRow, shots.COLUMNS),
    "functions": functions,
}


def markdown(table: Iterable[Row]) -> str:
    """The Markdown of a table whose first row is its header."""
    header, *rows = table
    lines = [f"| {' | '.join(map(str, cells))} |\n" for cells in (header, *rows)]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])


def with_tables(page: str, tables: Mapping[str, str]) -> str:
    """A page's text with each of these Markdown tables in the block of its name."""
    return BLOCK.sub(lambda b: f"{b[1]}\n{tables[b[2]]}\n{b[3]}" if b[2] in tables else b[0], page)


def generated(page: str) -> str:
    """A page's text with its generated tables up to date."""
    return with_tables(page, {block[2]: markdown(TABLES[block[2]]()) for block in BLOCK.finditer(page)})


if __name__ == "__main__":
    for path in (CHECKOUT / name for name in PAGES):
        path.write_text(generated(path.read_text(encoding="utf-8")), encoding="utf-8")
