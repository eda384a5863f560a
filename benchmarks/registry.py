"""The tables that the benchmarks' topics register."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

from docs.generate import BLOCK, CHECKOUT, Row

PAGE = CHECKOUT / "docs" / "results.md"

Rows = Iterator[Row]
"""A table's header, and then its rows."""


@dataclass(frozen=True)
class Folders:
    """Where a benchmark reads and writes."""

    data: Path
    """The folder of the public data."""
    work: Path
    """The folder for the videos, studies and checkpoints that the benchmarks make."""


@dataclass(frozen=True)
class Table:
    """A table of the page, and how to measure it."""

    name: str
    """The table's name in the page's marker and on the command line: `topic.function`."""
    measure: Callable[[Folders], Rows]
    cpu_minutes: float
    """The approximate CPU minutes that the table takes when it is run alone."""
    only_when_named: bool
    """Whether a plain call, and a call for the table's topic, leave the table out."""

    @property
    def topic(self) -> str:
        return self.name.partition(".")[0]


_TABLES: dict[str, Table] = {}


def table(*, cpu_minutes: float, only_when_named: bool = False) -> Callable[[Callable[[Folders], Rows]], Table]:
    """Register a function as a table. The first line of its docstring describes the table in the command's help."""

    def register(measure: Callable[[Folders], Rows]) -> Table:
        name = f"{measure.__module__.split('.')[1]}.{measure.__name__}"
        _TABLES[name] = Table(name, measure, cpu_minutes, only_when_named)
        return _TABLES[name]

    return register


def marked() -> list[str]:
    """The names in the page's markers, from its top."""
    return [block[2] for block in BLOCK.finditer(PAGE.read_text(encoding="utf-8"))]


def all_tables() -> list[Table]:
    """Every topic's tables, in the order of the page. A table that has no markers there comes first."""
    for module in walk_packages([str(Path(__file__).parent)], "benchmarks."):
        import_module(module.name)
    places = {name: place for place, name in enumerate(marked())}
    return sorted(_TABLES.values(), key=lambda each: places.get(each.name, -1))


def chosen(tables: Iterable[Table], names: Iterable[str]) -> list[Table]:
    """The tables that these names of tables and of topics ask for."""
    asked = set(names)
    return [each for each in tables if each.name in asked or (each.topic in asked and not each.only_when_named)]
