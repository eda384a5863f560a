"""Methods compared through `rallyflow init --reference` and the workflow."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rallyflow import api
from rallyflow.cli import main
from rallyflow.cli.pairing import pair_by_name
from rallyflow.sheets.reading import read_sheets
from rallyflow.synthetic.motion import step_and_swing


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Save a short motion under each name, each a little further along."""
    monkeypatch.chdir(tmp_path)

    def save(*names):
        for index, name in enumerate(names):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            np.save(name, step_and_swing()[40:70] + np.array([0.01 * index, 0, 0]))

    return save


def pairs():
    rows = read_sheets(Path("study")).motions
    name = {row.motion: "/".join(Path(row.path).parts[-3:]) for row in rows.values()}
    return {name[row.motion]: (row.method, name.get(row.reference)) for row in rows.values()}


@pytest.mark.parametrize("paths", [["p/ours", "p/gt"], ["p"]])
def test_folders_are_methods_and_equal_names_are_pairs(put, paths, capsys):
    put("p/gt/walk.npy", "p/ours/Walk.npy", "p/ours/extra.npy")
    main(["init", "study", *paths, "--fps", "50", "--reference", "gt"])
    assert pairs() == {
        "p/gt/walk.npy": ("gt", None),
        "p/ours/Walk.npy": ("ours", "p/gt/walk.npy"),
        "p/ours/extra.npy": ("ours", None),
    }
    assert "Fill in reference for 'extra'" in capsys.readouterr().out


def test_an_added_method_is_paired_by_its_subjects_folder_too(put):
    put("gt/S9/walk.npy", "gt/S11/walk.npy", "new/S9/walk.npy", "new/S11/walk.npy")
    main(["init", "study", "gt", "--fps", "50", "--method", "mocap"])
    with pytest.raises(SystemExit, match="Did you mean 'mocap'"):
        main(["add", "study", "new", "--fps", "50", "--reference", "mocp"])
    main(["add", "study", "new", "--fps", "50", "--reference", "mocap"])
    assert [pairs()[f"new/{each}/walk.npy"] for each in ("S9", "S11")] == [
        ("new", "gt/S9/walk.npy"),
        ("new", "gt/S11/walk.npy"),
    ]


@pytest.mark.parametrize("path", ["../data/{method}/{take}/joints.npy", "../data/{take}/{method}/joints.npy"])
def test_thousands_of_files_of_one_name_are_paired_by_their_folders(path):
    def rows(method, takes):
        return [{"motion": f"{method}{n}", "method": method, "path": path.format(method=method, take=n)} for n in takes]

    ours = rows("ours", range(2001))
    assert pair_by_name(ours, rows("gt", range(2000)), "gt") == ["ours2000"]
    assert [row["reference"] for row in ours[:-1]] == [f"gt{n}" for n in range(2000)]


@pytest.mark.parametrize("preset", ["checks", "fast"])
def test_the_api_gives_the_workflows_tables(put, study, preset):
    put("gt/walk.npy", "ours/walk.npy")
    main(["init", "study", "gt", "ours", "--fps", "50", "--reference", "gt"])
    study.config(physics={"preset": preset})
    study.run("plausibility")
    methods = {method: {"walk": f"{method}/walk.npy"} for method in ("gt", "ours")}
    result, folder = api.compare_methods(methods, reference="gt", fps=50, preset=preset), study.path / "results"
    assert result.to_latex() == (folder / "plausibility/by_method.tex").read_text()
    for name in ("scores", "by_method", "differences"):
        ours, stored = getattr(result, name), pd.read_csv(folder / f"plausibility/{name}.csv")
        assert list(ours) == list(stored)
        numbers = ours.select_dtypes("number").astype(float)
        np.testing.assert_allclose(numbers, stored[numbers.columns].astype(float), atol=1e-9)
    assert result.by_method["mpjpe_g_mm"][1] == 10
    assert (folder / "motions/walk/simulation.npz").exists() == (preset == "fast")


def test_a_bad_sample_is_named_and_the_others_are_screened(put, study):
    put("a.npy", "b.npy")
    main(["init", "study", "a.npy", "b.npy", "--fps", "50"])
    np.save("a.npy", np.zeros((30, 7, 3)))
    study.config(physics={"preset": "checks"})
    printed = study.rallyflow("plausibility", "--keep-going", fails=True)
    assert any(line.startswith("Not done: config/motions.tsv, row 2 (a)") for line in printed)
    assert [row["motion"] for row in study.table("plausibility/scores.csv")] == ["b"]
