rule decode_rallyarb:
    """Decode bounces and hits as the paper does."""
    input:
        track=clips.track,
        poses=clips.poses,
    output:
        events="results/clips/{clip}/events/rallyarb.json",
        warnings="results/clips/{clip}/warnings/events/rallyarb.txt",
    log:
        "logs/decode_rallyarb/{clip}.log",
    benchmark:
        "logs/decode_rallyarb/{clip}.tsv"
    wildcard_constraints:
        clip=clips.run_by("rallyarb"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(600, 20),
        runtime=scaled(5, 0.2),
    params:
        settings=settings("rallyarb"),
        code=fingerprint("decode_rallyarb"),
    script:
        "../../scripts/decode_rallyarb.py"


rule decode_rallyarb_plus:
    """Decode bounces and hits with evidence learnt from simulated rallies."""
    input:
        track=clips.track,
        poses=clips.poses,
    output:
        events="results/clips/{clip}/events/rallyarb_plus.json",
        warnings="results/clips/{clip}/warnings/events/rallyarb_plus.txt",
    log:
        "logs/decode_rallyarb_plus/{clip}.log",
    benchmark:
        "logs/decode_rallyarb_plus/{clip}.tsv"
    wildcard_constraints:
        clip=clips.run_by("rallyarb_plus"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000, 20),
        runtime=scaled(5, 0.2),
    params:
        settings=settings("rallyarb_plus"),
        code=fingerprint("decode_rallyarb_plus"),
    script:
        "../../scripts/decode_rallyarb_plus.py"


rule import_predictions:
    """Write another detector's events in our format."""
    input:
        predictions=clips.predictions,
        track=clips.track,
        probe=clips.probe,
        timeline=clips.timeline,
    output:
        events="results/clips/{clip}/events/{system}.json",
        warnings="results/clips/{clip}/warnings/events/{system}.txt",
    log:
        "logs/import_predictions/{clip}/{system}.log",
    benchmark:
        "logs/import_predictions/{clip}/{system}.tsv"
    wildcard_constraints:
        system=one_of(system for system, _ in clips.imported),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        clip=clips.timing,
        digest=clips.predictions_digest,
        code=fingerprint("import_predictions"),
    script:
        "../../scripts/import_predictions.py"


rule list_rallies:
    """Group each system's events into rallies."""
    input:
        events=clips.events,
        track=clips.track,
    output:
        rallies="results/clips/{clip}/rallies.csv",
    log:
        "logs/list_rallies/{clip}.log",
    benchmark:
        "logs/list_rallies/{clip}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        systems=clips.system_names,
        code=fingerprint("list_rallies"),
    script:
        "../../scripts/list_rallies.py"


rule map_bounces:
    """Place each bounce on the court, and call it in or out."""
    input:
        events=clips.events,
        track=clips.track,
    output:
        bounces="results/clips/{clip}/bounces.csv",
        warnings="results/clips/{clip}/warnings/bounces.txt",
    log:
        "logs/map_bounces/{clip}.log",
    benchmark:
        "logs/map_bounces/{clip}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        systems=clips.system_names,
        clip=study.cells("court"),
        settings=settings("court"),
        code=fingerprint("map_bounces"),
    script:
        "../../scripts/map_bounces.py"


ruleorder: decode_rallyarb_plus > decode_rallyarb > import_predictions
