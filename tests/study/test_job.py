"""A job's results appear whole and with a true record, or not at all."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake.iocontainers import InputFiles, OutputFiles, Params

from rallyflow.errors import warn
from rallyflow.study.job import CALL, LATEST_CALL, run
from rallyflow.study.provenance import Recipes, read_record

RESULT = Path("results/copy.txt")


@pytest.fixture
def snakemake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("source.txt").write_text("first")
    files = {
        "input": InputFiles(fromdict={"source": "source.txt"}),
        "output": OutputFiles(fromdict={"twin": str(RESULT)}),
    }
    return SimpleNamespace(rule="copy", wildcards=[], params=Params(), threads=1, log=["log"], **files)


def copy(job):
    job.output("twin").write_text(job.input("source").read_text())


def test_a_result_comes_with_its_recipe_and_warnings(snakemake):
    run(lambda job: (copy(job), warn("Mind this."), warn("Mind this.")), snakemake)
    record = read_record(RESULT)
    assert (RESULT.read_text(), record.recipe, record.warnings) == ("first", Recipes().of(snakemake), ["Mind this."])


def test_a_job_that_fails_after_writing_leaves_no_result(snakemake):
    with pytest.raises(ZeroDivisionError):
        run(lambda job: (copy(job), 1 / 0), snakemake)
    assert not RESULT.exists()


def test_a_result_whose_input_changed_meanwhile_is_not_up_to_date_for_either_version(snakemake):
    before = Recipes().of(snakemake)
    run(lambda job: (Path("source.txt").write_text("second"), copy(job)), snakemake)
    assert read_record(RESULT).recipe not in (before, Recipes().of(snakemake))


def test_a_job_that_outlived_its_call_gives_way_to_the_next(snakemake, monkeypatch):
    monkeypatch.setenv(CALL, "killed")
    LATEST_CALL.parent.mkdir(parents=True)
    LATEST_CALL.write_text("killed")
    with pytest.raises(SystemExit, match="later call"):
        run(lambda job: (copy(job), LATEST_CALL.write_text("next")), snakemake)
    assert not RESULT.exists()
