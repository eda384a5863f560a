rule film_demo:
    """Generate a rally video whose events are known."""
    output:
        video=out.DEMO_VIDEO,
        annotations=out.DEMO_ANNOTATIONS,
    resources:
        mem_mb=Scaled(500),
        runtime=Scaled(5),
    script:
        "../../scripts/film_demo.py"


rule move_demo:
    """Generate a sound motion and its implausible twin."""
    output:
        sound=out.DEMO_MOTION,
        twin=out.DEMO_TWIN,
    localrule: True
    script:
        "../../scripts/move_demo.py"
