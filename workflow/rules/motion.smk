for stage in plan.batches("read_motion", motions.batches("path")):

    rule:
        """Read users' 3D pose files as motions: in metres, with Z up and named joints."""
        name:
            stage.rule
        input:
            stage.inputs(path=study.file("path"), skeleton=study.file("skeleton"), smpl_model=motions.smpl_files),
        output:
            **stage.outputs(motion=out.MOTION),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(
                declared=study.cells("skeleton", "fps", "units", "up", "start", "end", "sample"),
                smpl_model=motions.smpl_model,
            ),
        script:
            undated("read_motion.py")


for stage in plan.batches("triangulate_motion", motions.batches("views")):

    rule:
        """Make 3D motions from calibrated 2D views: lift one view, or triangulate several."""
        name:
            stage.rule
        input:
            stage.inputs(
                views=study.file("views"),
                cameras=study.file("cameras"),
                path=study.file("path"),
                skeleton=study.file("skeleton"),
                smpl_model=motions.smpl_files,
            ),
        output:
            **stage.outputs(motion=out.MOTION),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        resources:
            **stage.resources(mem_mb=Scaled(600, 100), runtime=Scaled(5, 1)),
        params:
            **stage.params(
                declared=study.cells("skeleton", "fps", "units", "up", "start", "end"),
                seed=study.config.seed,
                smpl_model=motions.smpl_model,
            ),
        script:
            undated("triangulate_motion.py")


for stage in plan.batches("lift_player", motions.batches("clip")):

    rule:
        """Lift the near player of a clip to 3D, and fit the motion on the court."""
        name:
            stage.rule
        input:
            stage.inputs(
                poses=motions.of_clip(out.POSES),
                timeline=motions.of_clip(out.TIMELINE),
                cameras=motions.of_clip(out.CAMERAS),
            ),
        output:
            **stage.outputs(motion=out.MOTION),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        resources:
            **stage.resources(mem_mb=Scaled(800, 10), runtime=Scaled(10)),
        params:
            **stage.params(span=study.cells("start", "end")),
        script:
            undated("lift_player.py")


for stage in plan.batches("lift_stroke", motions.batches("shot")):

    rule:
        """Lift the hitter of one shot of a clip to 3D, and draw that skeleton over the video."""
        name:
            stage.rule
        input:
            stage.inputs(
                shots=motions.of_clip(out.SHOTS),
                poses=motions.of_clip(out.POSES),
                timeline=motions.of_clip(out.TIMELINE),
                cameras=motions.of_clip(out.CAMERAS),
                probe=motions.of_clip(out.PROBE),
                video=motions.video,
            ),
        output:
            **stage.outputs(motion=out.MOTION, shot=out.STROKE, video=out.STROKE_VIDEO),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        resources:
            **stage.resources(mem_mb=Scaled(1200), runtime=Scaled(10)),
        params:
            **stage.params(cells=study.cells("shot")),
        script:
            undated("lift_stroke.py")
