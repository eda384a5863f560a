"""Measure the tables of docs/results.md again, and write each into that page. Times need an idle machine."""

import argparse
import inspect
import warnings
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.registry import PAGE, Folders, Table, all_tables, chosen
from docs.generate import CHECKOUT, markdown, with_tables
from rallyflow.errors import RallyflowWarning


def listing(tables: list[Table]) -> str:
    """The help's list of tables, with what each costs."""
    lines = ["tables and their CPU minutes; those with * run only when named:"]
    for each in tables:
        cost = f"{each.cpu_minutes:g}{'*' if each.only_when_named else ' '}"
        lines.append(f"  {each.name:30}{cost:>5}  {inspect.getdoc(each.measure).splitlines()[0]}")
    return "\n".join(lines)


def parse_arguments(tables: list[Table]) -> tuple[list[Table], Folders]:
    """The tables and the folders that the command line asks for."""
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=listing(tables),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a topic or a table (default: every topic)")
    parser.add_argument("--data", type=Path, default=CHECKOUT.parent / "shared" / "data", help="the public data")
    parser.add_argument("--work", type=Path, default=CHECKOUT / "results" / "benchmarks", help="for the files made")
    arguments = parser.parse_args()
    topics = {each.topic for each in tables}
    if unknown := set(arguments.names) - topics - {each.name for each in tables}:
        parser.error(f"no topic or table is called {', '.join(sorted(unknown))}. --help lists them.")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is no folder. Name the folder of the public data with --data.")
    return chosen(tables, arguments.names or topics), Folders(arguments.data.resolve(), arguments.work.resolve())


def main() -> None:
    tables, folders = parse_arguments(all_tables())
    folders.work.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", RallyflowWarning)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for each in tables:
        print(each.name, flush=True)
        text = markdown(each.measure(folders))
        print(text, flush=True)
        PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8"), {each.name: text}), encoding="utf-8")


if __name__ == "__main__":
    main()
