rule read_motion:
    """Read a pose file into metres, Z up and named joints."""
    input:
        path=study.file("path"),
        skeleton=study.file("skeleton"),
    output:
        motion=out.MOTION,
    wildcard_constraints:
        motion=motions.coming_from("path"),
    localrule: True
    params:
        declared=study.cells("skeleton", "fps", "units", "up", "start", "end", "sample"),
    script:
        "../../scripts/read_motion.py"
