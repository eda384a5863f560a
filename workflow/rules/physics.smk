rule retarget:
    """Find the floor and the contacts, and turn joint positions into the humanoid's angles."""
    input:
        clean=out.CLEAN_MOTION,
    output:
        reference=out.REFERENCE,
    localrule: True
    params:
        settings=settings("physics", only=["body"]),
    script:
        "../../scripts/retarget.py"


rule simulate:
    """Search for the controls with which the simulated body follows the motion best."""
    input:
        reference=out.REFERENCE,
    output:
        simulation=out.SIMULATION,
    threads: motions.search_threads
    resources:
        mem_mb=Scaled(1000, 20),
        runtime=Scaled(10, 2, motions.search_minutes),
    params:
        settings=settings("physics", only=["preset", "body", "iterations", "population"]),
        seed=study.config.seed,
    script:
        "../../scripts/simulate.py"


rule measure_motion:
    """Score the simulation against its motion, and the motion against its ground truth."""
    input:
        reference=out.REFERENCE,
        simulation=out.SIMULATION,
        motion=out.MOTION,
        truth=motions.of_truth(out.MOTION),
        clean_truth=motions.of_truth(out.CLEAN_MOTION),
        cameras=motions.cameras,
    output:
        metrics=out.METRICS,
    localrule: True
    params:
        settings=settings("physics"),
    script:
        "../../scripts/measure_motion.py"


rule tabulate_motions:
    """Gather the motions' scores, and summarise them by method and action."""
    input:
        metrics=list(out.files_of(study, [out.METRICS])),
    output:
        **out.PLAUSIBILITY_TABLES,
    localrule: True
    params:
        labels=motions.labels,
    script:
        "../../scripts/tabulate_motions.py"
