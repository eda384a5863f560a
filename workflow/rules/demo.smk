stage = plan.stage("film_demo")


rule film_demo:
    """Generate the demo's video of a rally, whose bounces and hits are known."""
    input:
        stage.inputs(),
    output:
        **stage.outputs(video=out.DEMO_VIDEO, annotations=out.DEMO_ANNOTATIONS),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(500), runtime=Scaled(5)),
    params:
        **stage.params(),
    script:
        undated("film_demo.py")


stage = plan.stage("move_demo")


rule move_demo:
    """Generate the demo's two 3D motions: a physically plausible one, and its implausible twin."""
    input:
        stage.inputs(),
    output:
        **stage.outputs(sound=out.DEMO_MOTION, twin=out.DEMO_TWIN),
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
        undated("move_demo.py")
