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


for stage in plan.batches("check_motion", motions.screened_batches):

    rule:
        """Judge each motion by the checks alone, under the preset `checks`."""
        name:
            stage.rule
        input:
            stage.inputs(motion=out.MOTION, truth=motions.of_truth(out.MOTION), cameras=motions.cameras),
        output:
            **stage.outputs(metrics=out.METRICS, view=out.VIEW),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(),
        script:
            undated("check_motion.py")


for stage in plan.batches("simulate_protocol", motions.batches(is_long=True), is_costly=True):

    rule:
        """Simulate each motion as the table of methods takes it: on the standard body, in windows of one length."""
        name:
            stage.rule
        input:
            stage.inputs(motion=out.MOTION),
        output:
            **stage.outputs(scores=out.PROTOCOL_SCORES),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        threads: motions.search_threads
        resources:
            **stage.resources(mem_mb=Scaled(1000, 20), runtime=Scaled(10, 20)),
        params:
            **stage.params(settings=settings("physics", only=["iterations", "population"]), seed=study.config.seed),
        script:
            undated("simulate_protocol.py")


for stage in plan.batches("pack_view", motions.batches()):

    rule:
        """Pack a motion and its simulation for the report's 3D view."""
        name:
            stage.rule
        input:
            stage.inputs(motion=out.MOTION, ground=out.GROUND, reference=out.REFERENCE, simulation=out.SIMULATION),
        output:
            **stage.outputs(view=out.VIEW),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(),
        script:
            undated("pack_view.py")


for stage in plan.batches("animate_simulation", motions.batches(is_long=True), is_costly=True):

    rule:
        """Write a video of the simulated body over its reference, for the target `animations`."""
        name:
            stage.rule
        input:
            stage.inputs(reference=out.REFERENCE, simulation=out.SIMULATION),
        output:
            **stage.outputs(animation=out.ANIMATION),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        resources:
            **stage.resources(mem_mb=Scaled(600, 20), runtime=Scaled(5, 2)),
        params:
            **stage.params(),
        script:
            undated("animate_simulation.py")


stage = plan.stage("tabulate_motions")


rule tabulate_motions:
    """Gather the motions' scores, summarise them by method and action, and compare the methods."""
    input:
        stage.inputs(motions.compared, metrics=list(out.files_of(study, [out.METRICS]))),
    output:
        **stage.outputs(**out.PLAUSIBILITY_TABLES, latex=out.METHODS_LATEX),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(labels=motions.labels, seed=study.config.seed),
    script:
        undated("tabulate_motions.py")
