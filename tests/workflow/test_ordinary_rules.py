"""Rules of a user's own, beside ours, behave as Snakemake's manual says. So do its listings and its report."""

import ast
import re
import shutil
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from rallyflow.study.packaged import SNAKEFILE

CHECKOUT = Path(__file__).resolve().parents[2]
RULES = """
rule count_rallies:
    input:
        "results/clips/a/rallies.csv",
        "title.txt",
    output:
        temp("mine/count.txt"),
    shell:
        "cat {input} | wc -l > {output}"

rule keep_count:
    input:
        "mine/count.txt",
    output:
        "results/count.txt",
    shell:
        "cp {input} {output}"
"""
HEADS = {
    "included": f'include: "{SNAKEFILE}"\n',
    "module": f'module tennis:\n    snakefile: "{SNAKEFILE}"\n    config: config\n\nuse rule * from tennis\n',
}
TARGETS = ("all", "results/count.txt")
MINE = {"count_rallies", "keep_count"}


@pytest.fixture(scope="module", params=HEADS)
def original(request, new_study, sample):
    study = new_study()
    study.sheet("clips", {"clip": "a", "track": sample.track, "annotations": sample.annotations})
    study.config(events={"systems": ["rallyarb_plus"]})
    study.write("title.txt", "One line\n")
    study.write("Snakefile", HEADS[request.param] + RULES)
    study.snakefile = study.path / "Snakefile"
    assert study.run(*TARGETS).jobs >= MINE
    return study


@pytest.fixture
def done(original, tmp_path):
    path = shutil.copytree(original.path, tmp_path / "study")
    return replace(original, path=path, snakefile=path / "Snakefile")


def count(study):
    return int((study.path / "results/count.txt").read_text())


def test_a_shell_rule_after_a_temporary_file_is_up_to_date(done):
    assert not (done.path / "mine/count.txt").exists()
    assert done.run(*TARGETS).jobs == set()


def test_an_unnamed_input_and_a_command_are_watched(done):
    before = count(done)
    time.sleep(0.01)
    done.write("title.txt", "One line\nand another\n")
    assert done.run(*TARGETS).jobs == MINE
    assert count(done) == before + 1
    done.write("Snakefile", done.snakefile.read_text().replace("cp {input}", "cat {input} >"))
    assert done.run(*TARGETS).jobs == MINE


def test_a_setting_is_listed_as_changed_and_reaches_the_rules_after_ours(done):
    before = count(done)
    done.config(events={"systems": ["rallyarb_plus"]}, rallyarb_plus={"min_confidence": 0.99})
    # Snakemake also lists one output of each job that has not changed, so only a job's others tell.
    listed = set(done.run(*TARGETS, "--list-changes", "params").output.splitlines())
    assert {f"results/clips/a/events/rallyarb_plus.{suffix}" for suffix in ("json", "csv")} <= listed
    assert len({f"results/clips/a/{name}" for name in ("ball.csv", "ball.json", "track.npz")} & listed) <= 1
    done.config(events={"systems": ["rallyarb_plus", "rallyarb"]})
    assert done.run("results/count.txt").jobs >= MINE
    assert count(done) > before


def test_a_forced_rule_is_really_run_with_all_that_follows(done):
    (done.path / "results/clips/a/events/rallyarb_plus.json").touch()
    run = done.run(*TARGETS, "--forcerun", "detect_rallyarb_plus")
    assert run.made == {"detect_rallyarb_plus a"}
    assert run.jobs >= {"list_rallies a", "score_events", *MINE}
    assert "track_ball a" not in run.jobs


def test_snakemakes_report_has_the_results(done):
    done.run("all", "--report", done.path / "report.zip")
    names = {Path(name).name for name in zipfile.ZipFile(done.path / "report.zip").namelist()}
    assert {"scores.csv", "shots.csv", "rallyarb_plus.csv"} <= names


def test_only_snakemakes_public_module_is_imported():
    imported = set()
    for path in (*CHECKOUT.glob("src/**/*.py"), *CHECKOUT.glob("scripts/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {getattr(node, "module", None) or alias.name for alias in node.names}
    for path in (SNAKEFILE, *SNAKEFILE.parent.glob("rules/*.smk")):
        imported |= set(re.findall(r"^\s*(?:from|import) ([\w.]+)", path.read_text(), re.MULTILINE))
    assert {name for name in imported if name.split(".")[0] == "snakemake"} == {"snakemake.utils"}
