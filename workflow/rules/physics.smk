for stage in plan.batches("find_ground", motions.batches()):

    rule:
        """Find the floor, any treadmill's belt, and when each foot is in contact."""
        name:
            stage.rule
        input:
            stage.inputs(motion=out.MOTION),
        output:
            **stage.outputs(ground=out.GROUND),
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
            undated("find_ground.py")


for stage in plan.batches("clean_motion", motions.batches()):

    rule:
        """Resample each motion to 25 fps, filter it, and hold each bone at its mean length."""
        name:
            stage.rule
        input:
            stage.inputs(motion=out.MOTION),
        output:
            **stage.outputs(clean=out.CLEAN_MOTION),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(settings=motions.cleaning),
        script:
            undated("clean_motion.py")


for stage in plan.batches("retarget", motions.batches()):

    rule:
        """Turn each motion's joint positions into the humanoid's joint angles."""
        name:
            stage.rule
        input:
            stage.inputs(clean=out.CLEAN_MOTION, ground=out.GROUND),
        output:
            **stage.outputs(reference=out.REFERENCE),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(settings=settings("physics", only=["preset", "body"])),
        script:
            undated("retarget.py")


for stage in plan.batches("simulate", motions.search_batches, is_costly=True):

    rule:
        """Search for the controls with which the simulated body follows the motion best."""
        name:
            stage.rule
        input:
            stage.inputs(reference=out.REFERENCE),
        output:
            **stage.outputs(simulation=out.SIMULATION),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        threads: motions.search_threads
        resources:
            **stage.resources(**motions.search_resources(len(stage.batch))),
            gpu=motions.search_gpus,
        params:
            **stage.params(
                settings=motions.search_settings.model_dump(exclude={"hull_margin_m"}),
                device="cuda" if motions.search_gpus else "cpu",
                seed=study.config.seed,
            ),
        script:
            undated("simulate.py")


for stage in plan.batches("draw_simulation", motions.batches(is_long=True), is_costly=True):

    rule:
        """Plot each simulation's error, balance and ground force over time."""
        name:
            stage.rule
        input:
            stage.inputs(reference=out.REFERENCE, simulation=out.SIMULATION),
        output:
            **stage.outputs(diagnosis=out.DIAGNOSIS),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        resources:
            **stage.resources(mem_mb=Scaled(600, 20), runtime=Scaled(5, 2)),
        params:
            **stage.params(settings=settings("physics")),
        script:
            undated("draw_simulation.py")
