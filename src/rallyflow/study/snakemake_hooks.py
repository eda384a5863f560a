"""The only module that reaches into Snakemake's objects, for three things that its language does not offer.

It gives every rule the directives that all share. And it has Snakemake judge our results by their records, where it
would go by dates and by its own folder of metadata, both of which a copy, a failure or a kill can falsify. And it
forks the motions' jobs.
"""

import atexit
import gc
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import snakemake.api  # Must come first: it and the next import each other.
import snakemake.script
import snakemake.workflow
from snakemake.benchmark import benchmarked
from snakemake.jobs import Reason
from snakemake.settings.enums import RerunTrigger

from rallyflow.errors import InputError
from rallyflow.study import outputs
from rallyflow.study.call import SUMMARY_TARGETS, Call, check_writable, rows_that_failed
from rallyflow.study.checks import check_ids_for_cluster, check_inputs, stop_on_bad_input
from rallyflow.study.fingerprint import Fingerprints
from rallyflow.study.forking import CAN_FORK, start_script, wait_for
from rallyflow.study.provenance import Recipes, Record, is_made_from, read_record, record_path, result_digest
from rallyflow.study.resources import Scaled
from rallyflow.study.sheets import MAX_FAULTS, stop_for
from rallyflow.study.study import Study
from rallyflow.study.systems import check_systems

ENVIRONMENT = "../../envs/rallyflow.yaml"
"""From the folder of rules."""


def load_study(workflow: Any, overrides: Mapping[str, Any]) -> Study:
    """The study in the working directory. A fault in its config or sheets ends the call with a plain message."""
    # Planning makes millions of objects that all stay alive. Searching them for garbage would take a sixth of its
    # time, and half a second when Python ends.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    with stop_on_bad_input():
        study = Study.load(overrides, workflow.configfiles, rows_that_failed())
        try:
            check_systems(study)
        except InputError as error:  # What a system lacks may stand in a row that was refused.
            raise InputError("\n".join([*study.sheets.refused[:MAX_FAULTS], str(error)])) from error
    return study


def take_charge(workflow: Any, study: Study) -> Call:
    """Complete the rules that have been declared, and have their jobs judged by their records."""
    folder = Path(str(workflow.current_basedir))
    rules = {rule for rule in workflow.modifier.rules if Path(str(rule.basedir)).is_relative_to(folder)}
    fingerprints = Fingerprints()
    for rule in rules:
        if rule.script:
            _complete(rule, fingerprints)
    call = Call(study)
    # As a module we leave locking to the parent workflow, whose other calls may be at work beside this one.
    locks = workflow.modifier.is_main_snakefile()
    snakemake.workflow.DAG = _judged_by_records(snakemake.workflow.DAG, rules, call, locks)
    if CAN_FORK and workflow.is_main_process:
        forked = {rule.name for rule in rules if "motion" in rule.wildcard_names}
        snakemake.script.PythonScript = _forking(snakemake.script.PythonScript, forked)
    return call


def declared_runtime(job: Any) -> Scaled | None:
    """The minutes that the job's rule asks a cluster for, if it does."""
    resources = job.rule.ruleinfo.resources[1] if job.rule.ruleinfo.resources else {}
    return runtime if isinstance(runtime := resources.get("runtime"), Scaled) else None


def _complete(rule: Any, fingerprints: Fingerprints) -> None:
    """Give a rule its log, its benchmark, its environment, and as the param `code` the fingerprint of its script.

    A script that imports by name says what in the param `modules`.
    """
    wildcards = [f"{{{name}}}" for name in ("clip", "piece", "motion", "system") if name in rule.wildcard_names]
    stem = "/".join(["logs", rule.name, *wildcards])
    if not rule.log:
        rule.log_modifier = rule.output_modifier
        rule.set_log(f"{stem}.log")
    if not rule.benchmark:
        rule.benchmark_modifier = rule.output_modifier
        rule.benchmark = f"{stem}.tsv"
    rule.conda_env = rule.conda_env or ENVIRONMENT
    script = Path(str(rule.basedir), rule.script).resolve()
    modules = rule.params.get("modules", [])
    rule.set_params(code=lambda wildcards: fingerprints.of(script, *modules))


class _RecordedReason(Reason):
    """Why one of our jobs has to run. Of Snakemake's own grounds, it leaves out those from dates and metadata."""

    def __init__(self, change: str | None) -> None:
        super().__init__()
        self.change = change

    def __bool__(self) -> bool:
        grounds = (self.change, self.forced, self.missing_output, self.updated_input_run, self.software_stack_changed)
        return any(grounds)

    def __str__(self) -> str:
        return self.change or super().__str__()

    def get_names(self) -> Iterator[str]:
        return iter(["results are missing or out of date"]) if self.change else super().get_names()


def _judged_by_records(base: Any, rules: set[Any], call: Call, locks: bool) -> type:
    """Snakemake's class for the graph of jobs, extended for the jobs of these rules."""

    class Dag(base):
        async def init(self, *arguments: Any, **keywords: Any) -> None:
            settings = self.workflow.execution_settings
            call.keep_going = bool(settings and settings.keep_going)
            # A cluster's job is not told of --keep-going, and must not stumble over another row.
            if self.workflow.is_main_process and not call.keep_going:
                with stop_on_bad_input():
                    stop_for(call.study.sheets.refused)
            if self._executes() and locks and settings.lock:
                call.lock()
            if self._executes() and self.workflow.local_exec:
                _lift_default_rate_limit(self.workflow.scheduling_settings)
            await super().init(*arguments, **keywords)

        async def update_needrun(self, *arguments: Any, **keywords: Any) -> None:
            # Without this trigger the user asks to keep results whose code or settings have changed.
            if self.workflow.is_main_process and RerunTrigger.PARAMS in self.workflow.rerun_triggers:
                recipes = Recipes()
                for job in _jobs_of(rules, self.jobs):
                    if not isinstance(self.reason(job), _RecordedReason):
                        self._reason[job] = _RecordedReason(_change(job, recipes, call.edited))
            await super().update_needrun(*arguments, **keywords)

        async def postprocess(self, *arguments: Any, check_initial: bool = False, **keywords: Any) -> None:
            """Snakemake sets `check_initial` once: when it has planned and locked, and before any job."""
            await super().postprocess(*arguments, check_initial=check_initial, **keywords)
            if check_initial and self._executes() and not self.workflow.touch:
                with stop_on_bad_input():
                    _start(self, rules, call)

        async def finish(self, job: Any, *arguments: Any, **keywords: Any) -> Any:
            for ours in _jobs_of(rules, job if job.is_group() else [job]) if self._executes() else ():
                if self.workflow.touch:
                    _adopt(ours)
                call.finish(ours)
            return await super().finish(job, *arguments, **keywords)

        def _executes(self) -> bool:
            return self.workflow.is_main_process and self.workflow.executor_plugin and not self.workflow.dryrun

    return Dag


def _forking(base: Any, rule_names: set[str]) -> type:
    """Snakemake's class that runs a script, with these rules' scripts forked unless they need another environment."""

    class Script(base):
        def execute_script(self, fname: str, edit: bool = False) -> None:
            if self.rulename not in rule_names or self.conda_env or self.container_img or self.env_modules:
                super().execute_script(fname, edit)
                return
            process = start_script(fname)
            with benchmarked(process.pid, self.bench_record):
                code = wait_for(process)
            if code:
                raise subprocess.CalledProcessError(code, fname)

    return Script


def _lift_default_rate_limit(scheduling: Any) -> None:
    """Snakemake's 100 jobs a second spare a cluster's queue. On one machine their timer only delays the exit by 1 s."""
    limit = scheduling.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        scheduling.max_jobs_per_timespan = None


def _jobs_of(rules: set[Any], jobs: Any) -> list[Any]:
    return [job for job in jobs if job.rule in rules and job.output]


def _change(job: Any, recipes: Recipes, edited: list[Path]) -> str | None:
    """Why the job's results are not what it would make now, if they are not. Adds to the list of `edited` results."""
    changes = []
    for result in map(Path, job.output):
        if not result.exists():
            changes.append(f"Missing: {result}")
        elif (record := read_record(result)) is None or record.digest != result_digest(result):
            changes.append(f"{'Edited' if record else 'No record of'}: {result}")
            edited.append(result)
        elif differences := record.recipe.differences(recipes.of(job)):
            changes.append(f"Changed since it was made: {', '.join(differences)}")
    return next(iter(changes), None)


def _start(dag: Any, rules: set[Any], call: Call) -> None:
    call.jobs = _jobs_of(rules, dag.jobs)
    call.due = set(_jobs_of(rules, dag.needrun_jobs()))
    remade = {Path(file) for job in call.due for file in job.output}
    call.edited = [result for result in call.edited if result in remade]
    asked = {job.rule.name for job in dag.jobs if job.rule in rules and not job.output}
    makes_report = any(outputs.REPORT in job.output for job in call.jobs)
    call.targets = ["all"] if makes_report else [name for name in SUMMARY_TARGETS if name in asked]
    check_writable(Path())
    if dag.workflow.non_local_exec:
        check_ids_for_cluster(call.study)
    # Under --keep-going a bad file fails its own first job instead, and the other rows go on.
    if not call.keep_going:
        check_inputs(call.study, {str(file) for job in call.due for file in job.input})
    needed = {str(file) for job in dag.jobs for file in (*job.input, *job.output)}
    call.start(needed | set(_still_current(call.study, remade)))


def _still_current(study: Study, remade: set[Path]) -> Iterator[str]:
    """The results that were made on request, and that this call will not outdate."""
    for output, (name, source) in outputs.ON_REQUEST.items():
        for clip in study.clips:
            read = Path(source.format(clip=clip.clip))
            if read not in remade:
                yield from (path for path in output.paths(study, clip) if is_made_from(Path(path), name, read))


def _adopt(job: Any) -> None:
    """Under `--touch`, record the results that are there as made by today's recipe."""
    for result in filter(Path.exists, map(Path, job.output)):
        old = read_record(result)
        record_path(result).parent.mkdir(exist_ok=True)
        Record(Recipes().of(job), result_digest(result), old.warnings if old else []).write(record_path(result))
