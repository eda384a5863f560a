"""The manual's generated tables and its links."""

import re
import runpy
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
GENERATE = runpy.run_path(str(CHECKOUT / "docs" / "generate.py"))
PAGES = [
    *CHECKOUT.glob("*.md"),
    *(page for top in ("config", "docs", "src") for page in CHECKOUT.glob(f"{top}/**/*.md")),
]


@pytest.mark.parametrize("name", GENERATE["PAGES"])
def test_the_generated_tables_are_those_of_the_code(name):
    page = (CHECKOUT / name).read_text(encoding="utf-8")
    assert GENERATE["BLOCK"].search(page)
    assert page == GENERATE["generated"](page), "Run: python docs/generate.py"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(CHECKOUT)}: {name}#{anchor}")
    assert broken == []
