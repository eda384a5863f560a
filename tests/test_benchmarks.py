"""The benchmarks' command, and its tables in the page of results."""

from benchmarks.registry import Table, all_tables, chosen, marked
from docs.generate import markdown, with_tables


def test_the_page_has_each_table_once_and_no_other():
    assert marked() == [table.name for table in all_tables()]


def test_a_costly_table_runs_only_when_it_is_named():
    quick, costly, other = (
        Table("a.quick", iter, 1, False),
        Table("a.costly", iter, 60, True),
        Table("b.c", iter, 1, False),
    )
    assert chosen([quick, costly, other], ["a"]) == [quick]
    assert chosen([quick, costly, other], ["a.costly", "b"]) == [costly, other]


def test_a_table_replaces_its_own_block_alone():
    page = "<!-- generated: a -->\nold\n<!-- end -->\nText.\n<!-- generated: b -->\nkept\n<!-- end -->"
    written = with_tables(page, {"a": markdown([("x", "y"), (1, "2")])})
    assert written == page.replace("old", "\n| x | y |\n|---|---|\n| 1 | 2 |\n")
