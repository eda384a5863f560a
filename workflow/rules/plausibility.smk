for stage in plan.batches("measure_motion", motions.batches()):

    rule:
        """Judge each motion, and score it against its simulation and its ground truth."""
        name:
            stage.rule
        input:
            stage.inputs(
                reference=out.REFERENCE,
                simulation=out.SIMULATION,
                motion=out.MOTION,
                ground=out.GROUND,
                truth=motions.of_truth(out.MOTION),
                clean_truth=motions.of_truth(out.CLEAN_MOTION),
                cameras=motions.cameras,
            ),
        output:
            **stage.outputs(metrics=out.METRICS),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(settings=settings("physics")),
        script:
            undated("measure_motion.py")


stage = plan.stage("tabulate_motions")


rule tabulate_motions:
    """Gather the motions' scores, summarise them by method and action, and compare the methods."""
    input:
        stage.inputs(metrics=list(out.files_of(study, [out.METRICS]))),
    output:
        **stage.outputs(**out.PLAUSIBILITY_TABLES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(
            labels=motions.labels, references=[row.reference for row in study.motions], seed=study.config.seed
        ),
    script:
        undated("tabulate_motions.py")
