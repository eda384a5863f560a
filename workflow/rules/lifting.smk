rule triangulate_motion:
    """Make a 3D motion from calibrated 2D views."""
    input:
        views=study.file("views"),
        cameras=study.file("cameras"),
        path=study.file("path"),
        skeleton=study.file("skeleton"),
    output:
        motion=out.MOTION,
    wildcard_constraints:
        motion=motions.coming_from("views"),
    resources:
        mem_mb=Scaled(600, 100),
        runtime=Scaled(5, 1),
    params:
        declared=study.cells("skeleton", "fps", "units", "up", "start", "end"),
        seed=study.config.seed,
    script:
        "../../scripts/triangulate_motion.py"


rule lift_player:
    """Take the near player's 3D pose from a clip, and place it on a floor."""
    input:
        poses=motions.of_clip(out.POSES),
        timeline=motions.of_clip(out.TIMELINE),
    output:
        motion=out.MOTION,
    wildcard_constraints:
        motion=motions.coming_from("clip"),
    resources:
        mem_mb=Scaled(800, 10),
        runtime=Scaled(10),
    params:
        span=study.cells("start", "end"),
    script:
        "../../scripts/lift_player.py"
