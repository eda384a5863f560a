import gc
from pathlib import Path

from rallyflow.study.checks import check_ids_for_cluster, check_inputs, recall_errors, stop_on_bad_input
from rallyflow.study.clips import Clips
from rallyflow.study.motions import Motions
from rallyflow.study.report import report_contents
from rallyflow.study.resources import kiloframes, kiloframes_720p, scaled
from rallyflow.study.study import Study, as_input, digest, one_of

# Planning makes millions of objects that all stay alive. Looking through them for garbage took a sixth of its time.
gc.set_threshold(1_000_000)

with stop_on_bad_input():
    study = Study.load(config, workflow.configfiles, scripts=Path(str(workflow.current_basedir)).parents[1] / "scripts")
    clips = Clips(study)
    motions = Motions(study)

settings = study.settings
fingerprint = study.fingerprint
ENVIRONMENT = "../../envs/rallyflow.yaml"


wildcard_constraints:
    clip="[^/]+",
    system="[^/]+",
    motion="[^/]+",


onstart:
    with stop_on_bad_input():
        if workflow.non_local_exec:
            check_ids_for_cluster(study)
        # Under --keep-going a bad file fails its own first job instead, and the other rows go on.
        if not workflow.execution_settings.keep_going:
            check_inputs(study, {str(file) for job in workflow.dag.needrun_jobs() for file in job.input})


onerror:
    recall_errors(Path(file) for job in workflow.scheduler.failed for file in job.log)
