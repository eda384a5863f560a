rule retarget:
    """Find the floor and the contacts, and turn joint positions into the humanoid's angles."""
    input:
        clean="results/motions/{motion}/clean.npz",
    output:
        reference="results/motions/{motion}/reference.npz",
        warnings="results/motions/{motion}/warnings/reference.txt",
    log:
        "logs/retarget/{motion}.log",
    benchmark:
        "logs/retarget/{motion}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(600, 30),
        runtime=5,
    params:
        settings=settings("physics", only=["body"]),
        code=fingerprint("retarget"),
    script:
        "../../scripts/retarget.py"


rule simulate:
    """Search for the controls with which the simulated body follows the motion best."""
    input:
        reference="results/motions/{motion}/reference.npz",
    output:
        simulation="results/motions/{motion}/simulation.npz",
        warnings="results/motions/{motion}/warnings/simulation.txt",
    log:
        "logs/simulate/{motion}.log",
    benchmark:
        "logs/simulate/{motion}.tsv"
    conda:
        ENVIRONMENT
    threads: 16 if study.config.physics.preset == "paper" else 2
    resources:
        mem_mb=scaled(1000, 20),
        runtime=scaled(10, 2, motions.search_minutes),
    params:
        settings=settings("physics", only=["preset", "body", "iterations", "population"]),
        seed=study.config.seed,
        code=fingerprint("simulate"),
    script:
        "../../scripts/simulate.py"


rule measure_motion:
    """Score the simulation against its motion, and the motion against its ground truth."""
    input:
        reference="results/motions/{motion}/reference.npz",
        simulation="results/motions/{motion}/simulation.npz",
        motion="results/motions/{motion}/input.npz",
        truth=motions.reference("input.npz"),
        clean_truth=motions.reference("clean.npz"),
        cameras=motions.cameras,
    output:
        metrics="results/motions/{motion}/metrics.json",
        warnings="results/motions/{motion}/warnings/metrics.txt",
    log:
        "logs/measure_motion/{motion}.log",
    benchmark:
        "logs/measure_motion/{motion}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(600, 20),
        runtime=5,
    params:
        settings=settings("physics"),
        digest=motions.cameras_digest,
        code=fingerprint("measure_motion"),
    script:
        "../../scripts/measure_motion.py"


rule tabulate_motions:
    """Gather the motions' scores, and summarise them by method and action."""
    input:
        metrics=motions.metrics(),
    output:
        scores="results/plausibility/scores.csv",
        by_method="results/plausibility/by_method.csv",
        by_action="results/plausibility/by_action.csv",
        correlations="results/plausibility/correlations.csv",
    log:
        "logs/tabulate_motions.log",
    benchmark:
        "logs/tabulate_motions.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        labels=motions.labels(),
        code=fingerprint("tabulate_motions"),
    script:
        "../../scripts/tabulate_motions.py"
