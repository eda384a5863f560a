"""The page's text and charts, with no browser and no workflow."""

import subprocess
import sys
from pathlib import Path

import pytest

from rallyflow.evaluation import scores
from rallyflow.evaluation.matching import match_events
from rallyflow.events.event import Event
from rallyflow.report.contents import Contents
from rallyflow.report.figures import comparison_charts
from rallyflow.report.page import write_page
from rallyflow.report.results import read_results
from rallyflow.tables import write_table

CONFIG = {"seed": 0, "matching": {"tolerance_s": 0.15, "ignore_tags": []}}
SYSTEM = '<b>"mine'


@pytest.fixture(autouse=True)
def in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scored():
    """Four clips of one bounce each: found 2 frames late in two, and missed in two."""
    bounce, late = Event(10, 0.4, "B"), Event(12, 0.48, "B")
    results = [
        *(scores.Result(SYSTEM, clip, match_events([bounce], [late], 25), camera="<i>") for clip in "ab"),
        *(scores.Result(SYSTEM, clip, match_events([bounce], [], 25), camera="all") for clip in "cd"),
    ]
    tables = {
        "scores": (scores.SCORE_COLUMNS, scores.scores(results, (), 0)),
        "scores_raw": (scores.SCORE_COLUMNS, scores.scores(results, (), 0)),
        "confusions": (scores.CONFUSION_COLUMNS, scores.confusions(results, ())),
        "offsets": (scores.OFFSET_COLUMNS, scores.offsets(results, ())),
        "sweep": (scores.SWEEP_COLUMNS, scores.sweep(results, ())),
        "differences": (scores.DIFFERENCE_COLUMNS, []),
    }
    folder = Path("results/evaluation")
    folder.mkdir(parents=True)
    for name, (columns, rows) in tables.items():
        write_table(folder / f"{name}.csv", columns, rows)
    return {name: str(folder / f"{name}.csv") for name in tables}


def page(folder, files=None, left_out=()):
    contents = Contents(clips=[], motions=[], files=files or {}, warnings=[], config=CONFIG, left_out=list(left_out))
    write_page(contents, {}, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_page_is_the_same_wherever_it_is_written_and_escapes_names(tmp_path):
    files = scored()
    first, second = (page(folder, files) for folder in (Path("results"), tmp_path))
    assert first == second
    assert 'href="evaluation/scores.csv"' in first
    assert SYSTEM not in first and ">&lt;i&gt;</text>" in first


def test_the_charts_put_each_figure_in_its_place():
    files = scored()
    f1, _, sweep, _, timing, no_hits = comparison_charts(
        *(read_results(files[n]) for n in ("scores", "sweep", "offsets"))
    )
    assert [round(dot.x) for dot in f1.dots] == [67, 100, 0]
    assert [dot.y for dot in f1.dots] == list(f1.y_ticks)
    assert [(line.x1, line.x2) for line in f1.lines] == [(0, 100)]
    assert (sweep.lines[0].y1, sweep.lines[-1].y2) == pytest.approx((sweep.height, sweep.height / 3))
    assert timing.x_ticks[70] == "50" and [dot.x for dot in timing.dots] == [82]
    assert no_hits.dots == []


@pytest.mark.parametrize(("clips", "word"), [(2, "too few clips to tell"), (5, "too few clips to tell"), (6, "better")])
def test_a_system_that_wins_every_clip_is_better_only_on_enough_of_them(tmp_path, clips, word):
    files, bounce = scored(), Event(10, 0.4, "B")
    found = {SYSTEM: [bounce], "idle": []}
    results = [
        scores.Result(name, str(n), match_events([bounce], found[name], 25)) for name in found for n in range(clips)
    ]
    write_table(Path(files["differences"]), scores.DIFFERENCE_COLUMNS, scores.differences(results, (), 0))
    assert f"<td>{clips}<td>{word}\n" in page(tmp_path, files)


def test_rows_that_were_left_out_come_first_even_with_nothing_else(tmp_path):
    text = page(tmp_path, left_out=["clips.tsv, row 2 (<a>): the video does not exist."])
    assert text.partition("<main>")[2].split()[:2] == ["<section", 'id="left-out"']
    assert "row 2 (&lt;a&gt;)" in text
    assert "no clip and no motion" in page(tmp_path)


@pytest.mark.parametrize("script", ["match_events", "score_events", "write_report"])
def test_the_jobs_after_an_edit_load_no_heavy_library(script):
    path = Path(__file__).parents[2] / "scripts" / f"{script}.py"
    code = "import runpy, sys; runpy.run_path(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "matplotlib", "scipy", "cv2", "torch", "av"}.intersection(loaded.split())
