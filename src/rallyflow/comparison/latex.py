"""Write the table that compares motion methods as LaTeX, for a paper. It needs the package booktabs."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from rallyflow.comparison.columns import COLUMNS, HIGHER, LOWER, REAL_MOTION, Column

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "²": "$^2$", "\n": " ", "\r": " "}
)
"""The translation table that escapes text for LaTeX, with [ and *, which a line break would take as its own."""
ARROWS = {LOWER: r" $\downarrow$", HIGHER: r" $\uparrow$", 0: ""}


def as_latex(by_method: pd.DataFrame) -> str:
    """A LaTeX tabular of the main columns of by_method.csv, with the best ranked method's value in each in bold."""
    columns = {name: column for name, column in COLUMNS.items() if column.is_main and name in by_method}
    ranked = by_method[by_method.reindex(columns=["rank"])["rank"].notna()]
    best = {name: _best(ranked[name], column) for name, column in columns.items()}
    headings = [_escaped(column.heading) + ARROWS[column.better] for column in columns.values()]
    protocol = f", protocol {by_method['protocol'].iloc[0]}" if "protocol" in by_method else ""
    lines = [
        f"% rallyflow{protocol}. Needs \\usepackage{{booktabs}}. The 95% intervals are in by_method.csv.",
        f"\\begin{{tabular}}{{lr{'r' * len(columns)}}}",
        r"\toprule",
        _line(["method", "motions", *headings]),
        _line(["", "", *(_escaped(column.unit) for column in columns.values())]),
        r"\midrule",
    ]
    for _, row in by_method.iterrows():
        lines += [r"\midrule"] if row["method"] == REAL_MOTION else []
        lines.append(_line([_name(row), str(row["motions"]), *_figures(row, columns, best)]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _best(values: pd.Series, column: Column) -> str | None:
    """The best of the methods' values of one metric, as printed; None if all print alike or neither way is better."""
    if not column.better or values.round(column.decimals).nunique() < 2:
        return None
    return f"{values.max() if column.better == HIGHER else values.min():.{column.decimals}f}"


def _name(row: pd.Series) -> str:
    name = REAL_MOTION.strip("()") if row["method"] == REAL_MOTION else row["method"]
    return _escaped(name) + (f" \\textit{{({row['remark']})}}" if row.get("remark") else "")


def _figures(row: pd.Series, columns: Mapping[str, Column], best: Mapping[str, Any]) -> Iterator[str]:
    for name, column in columns.items():
        text = "--" if pd.isna(row[name]) else f"{row[name]:z.{column.decimals}f}"
        is_bold = text == best[name] and pd.notna(row["rank"])
        yield f"\\textbf{{{text}}}" if is_bold else text.replace("-", "$-$") if row[name] < 0 else text


def _escaped(text: str) -> str:
    return text.translate(ESCAPES)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
