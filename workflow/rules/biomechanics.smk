for stage in plan.batches("find_loads", motions.batches()):

    rule:
        """Find each motion's joint angles, and its joint loads by inverse dynamics, with any force plates."""
        name:
            stage.rule
        input:
            stage.inputs(motion=out.MOTION, ground=out.GROUND, plates=motions.plates, shot=out.STROKE.if_made(study)),
        output:
            **stage.outputs(
                forces=out.FORCES,
                about=out.ABOUT_FORCES,
                plot=out.FORCE_PLOT,
                angles=out.ANGLES,
                charts=out.LOAD_CHARTS,
            ),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        conda:
            ENVIRONMENT
        resources:
            **stage.resources(mem_mb=Scaled(600, 20), runtime=Scaled(5, 0.1)),
        params:
            **stage.params(cells=study.cells("mass")),
        script:
            undated("find_loads.py")


for stage in plan.batches("export_motion", motions.batches()):

    rule:
        """Write each motion as TRC and its ground forces as .mot for OpenSim, and as BVH for Blender."""
        name:
            stage.rule
        input:
            stage.inputs(motion=out.MOTION, ground=out.GROUND, forces=out.FORCES, about=out.ABOUT_FORCES),
        output:
            **stage.outputs(**out.EXPORTS),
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
            undated("export_motion.py")
