from rallyflow.events.systems.spotter import Design
from rallyflow.study.detectors import BACKBONE_FILE, SPOTTER_FILE, SPOTTER_WARNINGS, Training
from rallyflow.study.systems import part_files

training = Training(study)


rule fetch_backbone:
    """Download a named backbone once, on the machine that has the network."""
    output:
        checkpoint=BACKBONE_FILE,
    log:
        "logs/fetch_backbone.log",
    benchmark:
        "logs/fetch_backbone.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1500,
        runtime=20,
    params:
        design=settings("spotter", only=Design.model_fields),
        seed=study.config.seed,
        code=fingerprint("fetch_backbone"),
    script:
        "../../scripts/fetch_backbone.py"


rule train_spotter:
    """Train the spotter on the annotated clips."""
    input:
        videos=training.videos,
        probes=training.probes,
        annotations=training.annotations,
        start=training.start,
    output:
        checkpoint=SPOTTER_FILE,
        warnings=SPOTTER_WARNINGS,
    log:
        "logs/train_spotter.log",
    benchmark:
        "logs/train_spotter.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000 + 800 * training.cost, 50, training.kiloframes),
        runtime=scaled(10 + study.config.spotter.steps * training.cost / 50, 0.3, training.kiloframes),
    params:
        clips=training.cells,
        design=settings("spotter", only=Design.model_fields),
        training=settings("spotter", only=["steps", "learning_rate"]),
        seed=study.config.seed,
        digests=training.digests,
        code=fingerprint("train_spotter"),
    script:
        "../../scripts/train_spotter.py"


use rule train_spotter as train_spotter_fold with:
    output:
        checkpoint="results/clips/{clip}/spotter_loco.pt",
        warnings="results/clips/{clip}/warnings/spotter_loco.txt",
    log:
        "logs/train_spotter_fold/{clip}.log",
    benchmark:
        "logs/train_spotter_fold/{clip}.tsv"
    wildcard_constraints:
        clip=clips.run_by("spotter_loco"),


rule spot_events:
    """Find bounces and hits in the pixels."""
    input:
        video=study.file("video"),
        probe=clips.probe,
        checkpoint=training.spotter,
        earlier_warnings=training.warnings,
    output:
        events="results/clips/{clip}/events/spotter.json",
        warnings="results/clips/{clip}/warnings/events/spotter.txt",
    log:
        "logs/spot_events/{clip}.log",
    benchmark:
        "logs/spot_events/{clip}.tsv"
    wildcard_constraints:
        clip=clips.run_by("spotter"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(1000 + 300 * training.cost, 5, kiloframes),
        runtime=scaled(5, 0.3 * training.cost, kiloframes_720p),
    params:
        span=study.cells("start", "end"),
        threshold=study.config.spotter.threshold,
        weights=training.checkpoint_digest,
        digests=study.digests("video"),
        code=fingerprint("spot_events"),
    script:
        "../../scripts/spot_events.py"


use rule spot_events as spot_events_fold with:
    input:
        video=study.file("video"),
        probe=clips.probe,
        checkpoint=rules.train_spotter_fold.output.checkpoint,
        earlier_warnings=rules.train_spotter_fold.output.warnings,
    output:
        events="results/clips/{clip}/events/spotter_loco.json",
        warnings="results/clips/{clip}/warnings/events/spotter_loco.txt",
    log:
        "logs/spot_events_fold/{clip}.log",
    benchmark:
        "logs/spot_events_fold/{clip}.tsv"
    wildcard_constraints:
        clip=clips.run_by("spotter_loco"),


rule ask_vlm:
    """Ask a vision-language model, from the machine that has the network and the key."""
    input:
        video=study.file("video"),
        probe=clips.probe,
    output:
        events="results/clips/{clip}/events/vlm.json",
        warnings="results/clips/{clip}/warnings/events/vlm.txt",
    log:
        "logs/ask_vlm/{clip}.log",
    benchmark:
        "logs/ask_vlm/{clip}.tsv"
    wildcard_constraints:
        clip=clips.run_by("vlm"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=600,
    params:
        span=study.cells("start", "end"),
        settings=settings("vlm"),
        digests=study.digests("video"),
        code=fingerprint("ask_vlm"),
    script:
        "../../scripts/ask_vlm.py"


rule route_events:
    """Take the events of the system that suits the clip's camera."""
    input:
        parts=part_files(study, "routed", "events/{}.json"),
        earlier_warnings=part_files(study, "routed", "warnings/events/{}.txt"),
    output:
        events="results/clips/{clip}/events/routed.json",
        warnings="results/clips/{clip}/warnings/events/routed.txt",
    log:
        "logs/route_events/{clip}.log",
    benchmark:
        "logs/route_events/{clip}.tsv"
    wildcard_constraints:
        clip=clips.run_by("routed"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        code=fingerprint("combine_events"),
    script:
        "../../scripts/combine_events.py"


rule fuse_events:
    """Take the bounces of one system and the hits of another."""
    input:
        parts=part_files(study, "fused", "events/{}.json"),
        earlier_warnings=part_files(study, "fused", "warnings/events/{}.txt"),
    output:
        events="results/clips/{clip}/events/fused.json",
        warnings="results/clips/{clip}/warnings/events/fused.txt",
    log:
        "logs/fuse_events/{clip}.log",
    benchmark:
        "logs/fuse_events/{clip}.tsv"
    wildcard_constraints:
        clip=clips.run_by("fused"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        code=fingerprint("combine_events"),
    script:
        "../../scripts/combine_events.py"


ruleorder: spot_events > spot_events_fold > ask_vlm > route_events > fuse_events > import_predictions
