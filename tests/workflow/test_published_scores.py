"""The benchmark's frozen predictions, scored by the workflow, give its published figures."""

import json
import shutil

import pytest

from benchmarks.events.published import VIEWS, compare, score
from rallyflow.tables import read_written_table


@pytest.fixture(scope="module")
def tables(data, tmp_path_factory):
    return score(data / "benchmark", tmp_path_factory.mktemp("study"))


def test_every_figure_is_the_published_one(data, tables):
    figures = list(compare(data / "benchmark", tables))
    assert len(figures) == 228
    assert [figure for figure in figures if figure.ours != figure.published] == []


def test_one_wrong_count_in_the_public_layout_is_found(data, tables, tmp_path):
    shutil.copytree(data / "benchmark" / "annotation", tmp_path / "annotation")
    rows = json.loads((data / "benchmark" / "expected.json").read_text())["rows"]
    rows["tdeed_small"]["rally_only"]["test"]["pooled"]["hit"]["fp"] += 1
    for system, views in rows.items():
        prefix = "eval/expected/" if system == "rallyarb" else f"eval/baselines/expected/{system}_"
        for view in VIEWS:
            for split, figures in views.get(view, {}).items():
                path = tmp_path / f"{prefix}{split}_{view}.json"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(figures))
    [wrong] = (figure for figure in compare(tmp_path, tables) if figure.ours != figure.published)
    assert (wrong.row, wrong.name, wrong.ours - wrong.published) == ("tdeed_small test rally_only hit", "fp", -1)


def test_the_sweep_passes_through_the_scores(tables):
    scores = [row for row in read_written_table(tables / "scores.csv") if row["group_by"] == "all"]
    sweep = [row for row in read_written_table(tables / "sweep.csv") if row["tolerance_s"] == "0.15"]
    assert [(row["system"], row["f1"]) for row in sweep] == [(row["system"], row["f1"]) for row in scores]
