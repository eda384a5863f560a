rule measure_motion:
    """Judge the motion, and score it against its simulation and its ground truth."""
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
    """Gather the motions' scores, summarise them by method and action, and compare the methods."""
    input:
        metrics=list(out.files_of(study, [out.METRICS])),
    output:
        **out.PLAUSIBILITY_TABLES,
    localrule: True
    params:
        labels=motions.labels,
        references=[row.reference for row in study.motions],
        seed=study.config.seed,
    script:
        "../../scripts/tabulate_motions.py"
