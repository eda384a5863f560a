"""A job's results appear whole and with a true record, or not at all."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from rallyflow.errors import InputError, warn
from rallyflow.study.job import CALL, FORCED, LATEST_CALL, failure_of, run
from rallyflow.study.provenance import STATE, Snapshot, Task, read_record
from rallyflow.study.set_aside import write_index

RESULT = Path("results/a/copy.txt")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    STATE.mkdir(parents=True)
    Path("source.txt").write_text("first")


def task(row="a", **params):
    return Task(f"copy {row}", {"source": ["source.txt"]}, {"twin": f"results/{row}/copy.txt"}, params, is_costly=True)


def job_of(*tasks, inputs=("stamp",)):
    write_index({RESULT.name})
    return SimpleNamespace(
        params=SimpleNamespace(tasks=tasks), rule="copy", input=inputs, output=[], threads=1, log=["log"]
    )


def copy(job):
    job.output("twin").write_text(job.input("source").read_text())


def never(job):
    raise AssertionError


def test_a_result_comes_with_its_recipe_and_warnings():
    run(lambda job: (copy(job), warn("Mind this."), warn("Mind this.")), job_of(task()))
    record = read_record(RESULT)
    assert (RESULT.read_text(), record.recipe, record.warnings) == ("first", Snapshot().recipe(task()), ["Mind this."])


def test_a_job_that_fails_after_writing_leaves_no_result_and_says_why():
    with pytest.raises(SystemExit):
        run(lambda job: (copy(job), 1 / 0), job_of(task()))
    assert not RESULT.exists()
    assert "copy a failed (division by zero)" in failure_of(task())


def test_a_batch_that_fails_keeps_its_other_tasks_work():
    def fail_on_second(job):
        if job.params.n == 2:
            raise InputError("Not this one.")
        copy(job)

    tasks = [task(row, n=n) for n, row in enumerate("abc", 1)]
    with pytest.raises(SystemExit):
        run(fail_on_second, job_of(*tasks))
    assert list(map(failure_of, tasks)) == [None, "Not this one.", None]
    run(never, job_of(tasks[0], tasks[2]))
    assert Path("results/c/copy.txt").read_text() == "first"


def test_a_result_is_found_again_under_another_id_and_after_it_was_replaced():
    run(copy, job_of(task(n=1)))
    run(never, job_of(task("b", n=1)))
    shutil.rmtree("results/b")
    run(copy, job_of(task(n=2)))
    run(never, job_of(task(n=1)))
    assert read_record(RESULT).recipe.params == {"n": 1}


def test_an_edited_result_is_never_found_again():
    run(copy, job_of(task()))
    RESULT.write_text("mine")
    run(copy, job_of(task("b")))
    assert Path("results/b/copy.txt").read_text() == "first"


@pytest.mark.parametrize("is_forced", [True, False], ids=["forced", "with an input outside its recipe"])
def test_a_current_result_is_made_anew(is_forced, monkeypatch):
    run(copy, job_of(task()))
    if is_forced:
        monkeypatch.setenv(FORCED, '["copy"]')
    job = job_of(task(), inputs=["stamp"] if is_forced else ["stamp", "added.txt"])
    run(lambda job: job.output("twin").write_text("anew"), job)
    assert RESULT.read_text() == "anew"


def test_a_result_whose_input_changed_meanwhile_is_not_up_to_date_for_either_version():
    before = Snapshot().recipe(task())
    run(lambda job: (Path("source.txt").write_text("second"), copy(job)), job_of(task()))
    assert read_record(RESULT).recipe not in (before, Snapshot().recipe(task()))


def test_a_job_that_outlived_its_call_gives_way_to_the_next(monkeypatch):
    monkeypatch.setenv(CALL, "killed")
    LATEST_CALL.write_text("killed")
    with pytest.raises(SystemExit, match="later call"):
        run(lambda job: (copy(job), LATEST_CALL.write_text("next")), job_of(task()))
    assert not RESULT.exists()
