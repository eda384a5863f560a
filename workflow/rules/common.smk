from rallyflow.study import outputs as out, snakemake_hooks
from rallyflow.study.clips import Clips
from rallyflow.study.motions import Motions
from rallyflow.study.resources import Scaled, kiloframes, kiloframes_720p
from rallyflow.study.study import as_input, one_of

study = snakemake_hooks.load_study(workflow, config)
clips = Clips(study)
motions = Motions(study)
settings = study.settings


wildcard_constraints:
    clip="[^/]+",
    system="[^/]+",
    motion="[^/]+",
    piece=r"\d+",


rule refuse_rows:
    """Fail a call under --keep-going whose sheets have bad rows. The other rows run meanwhile."""
    output:
        never=out.REFUSAL,
    retries: 0
    localrule: True
    params:
        faults=study.sheets.refused,
    script:
        "../../scripts/refuse_rows.py"
