"""The benchmark's frozen predictions, scored by the workflow, give its published figures."""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from rallyflow.tables import read_written_table

command = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "published_scores.py")))


@pytest.fixture(scope="module")
def tables(data, tmp_path_factory):
    return command.score(data / "benchmark", tmp_path_factory.mktemp("study"))


def test_every_figure_is_the_published_one(data, tables, capsys):
    assert command.show(list(command.compare(data / "benchmark", tables))) == 0, capsys.readouterr().out
    assert "0 of 228 figures differ" in capsys.readouterr().out


def test_one_wrong_count_in_the_public_layout_fails_the_check(data, tables, tmp_path, capsys):
    shutil.copytree(data / "benchmark" / "annotation", tmp_path / "annotation")
    rows = json.loads((data / "benchmark" / "expected.json").read_text())["rows"]
    rows["tdeed_small"]["rally_only"]["test"]["pooled"]["hit"]["fp"] += 1
    for system, views in rows.items():
        prefix = "eval/expected/" if system == "rallyarb" else f"eval/baselines/expected/{system}_"
        for view in command.VIEWS:
            for split, figures in views.get(view, {}).items():
                path = tmp_path / f"{prefix}{split}_{view}.json"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(figures))
    assert command.show(list(command.compare(tmp_path, tables))) == 1
    [line] = (line for line in capsys.readouterr().out.splitlines() if "DIFFERS by -1" in line)
    assert line.split()[:5] == ["tdeed_small", "test", "rally_only", "hit", "fp"]


def test_the_sweep_passes_through_the_scores(tables):
    scores = [row for row in read_written_table(tables / "scores.csv") if row["group_by"] == "all"]
    sweep = [row for row in read_written_table(tables / "sweep.csv") if row["tolerance_s"] == "0.15"]
    assert [(row["system"], row["f1"]) for row in sweep] == [(row["system"], row["f1"]) for row in scores]
