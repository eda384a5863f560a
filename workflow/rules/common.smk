from rallyflow.study import outputs as out
from rallyflow.study.call import REFUSAL, Call
from rallyflow.study.clips import Clips
from rallyflow.study.motions import Motions
from rallyflow.study.plan import PLANNED, STAMP, Flags, undated
from rallyflow.study.resources import Kiloframes, Scaled, kiloframes, kiloframes_720p, kiloframes_of_track
from rallyflow.study.study import as_input, one_of

ENVIRONMENT = "../../envs/rallyflow.yaml"

call = Call(workflow, config, Flags(ancient, before_update, update, report, unpack))
study, plan = call.study, call.plan
clips, motions, settings = Clips(study), Motions(study, call.simulator), study.settings


wildcard_constraints:
    **out.WILDCARDS | {"clip": one_of(study.sheets.clips)},


rule plan:
    """Renew the stamp file that every out-of-date job depends on, so that those run. See rallyflow.study.plan."""
    input:
        PLANNED,
    output:
        touch(STAMP),
    localrule: True


rule refuse_rows:
    """Fail a run under --keep-going that has left faulty sheet rows out. The other rows run meanwhile."""
    output:
        REFUSAL,
    log:
        "logs/refuse_rows.log",
    retries: 0
    localrule: True
    conda:
        ENVIRONMENT
    params:
        faults=lambda wildcards: "\n".join(study.sheets.refused),
    shell:
        "printf '%s\\n' {params.faults:q} > {log}; false"


rule refuse_result:
    """End a run that asks for a result of a refused sheet row, which Snakemake would otherwise take as it is."""
    input:
        call.refuse,
    output:
        "results/{row}/{file}",
    wildcard_constraints:
        row=one_of(study.sheets.refused_folders),
