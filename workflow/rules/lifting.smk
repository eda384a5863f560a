rule triangulate_motion:
    """Make a 3D motion from calibrated 2D views: lift one, or triangulate several."""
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
    """Lift the near player of a clip to 3D, and fit the motion on the court."""
    input:
        poses=motions.of_clip(out.POSES),
        timeline=motions.of_clip(out.TIMELINE),
        cameras=motions.of_clip(out.CAMERAS),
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
