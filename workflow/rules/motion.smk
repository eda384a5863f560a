rule read_motion:
    """Read a pose file into metres, Z up and named joints."""
    input:
        path=study.file("path"),
        skeleton=study.file("skeleton"),
    output:
        motion="results/motions/{motion}/input.npz",
        warnings="results/motions/{motion}/warnings/input.txt",
    log:
        "logs/read_motion/{motion}.log",
    benchmark:
        "logs/read_motion/{motion}.tsv"
    wildcard_constraints:
        motion=motions.coming_from("path"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 30),
        runtime=5,
    params:
        declared=study.cells("skeleton", "fps", "units", "up", "start", "end"),
        digests=study.digests("path", "skeleton"),
        code=fingerprint("read_motion"),
    script:
        "../../scripts/read_motion.py"


rule triangulate_motion:
    """Make a 3D motion from calibrated 2D views."""
    input:
        views=study.file("views"),
        cameras=study.file("cameras"),
        path=study.file("path"),
        skeleton=study.file("skeleton"),
    output:
        motion="results/motions/{motion}/input.npz",
        warnings="results/motions/{motion}/warnings/input.txt",
    log:
        "logs/triangulate_motion/{motion}.log",
    benchmark:
        "logs/triangulate_motion/{motion}.tsv"
    wildcard_constraints:
        motion=motions.coming_from("views"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(600, 100),
        runtime=scaled(5, 1),
    params:
        declared=study.cells("skeleton", "fps", "units", "up", "start", "end"),
        seed=study.config.seed,
        digests=study.digests("views", "cameras", "path", "skeleton"),
        code=fingerprint("triangulate_motion"),
    script:
        "../../scripts/triangulate_motion.py"


rule lift_player:
    """Take the near player's 3D pose from a clip, and place it on a floor."""
    input:
        poses=motions.poses,
        video=motions.video,
        timeline=lambda wildcards: motions.poses(wildcards).replace("poses.npz", "timeline.npz"),
    output:
        motion="results/motions/{motion}/input.npz",
        warnings="results/motions/{motion}/warnings/input.txt",
    log:
        "logs/lift_player/{motion}.log",
    benchmark:
        "logs/lift_player/{motion}.tsv"
    wildcard_constraints:
        motion=motions.coming_from("clip"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(800, 10),
        runtime=scaled(10),
    params:
        span=study.cells("start", "end"),
        code=fingerprint("lift_player"),
    script:
        "../../scripts/lift_player.py"


rule clean_motion:
    """Resample to 25 fps, filter, and hold each bone at its mean length."""
    input:
        motion="results/motions/{motion}/input.npz",
    output:
        clean="results/motions/{motion}/clean.npz",
    log:
        "logs/clean_motion/{motion}.log",
    benchmark:
        "logs/clean_motion/{motion}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 20),
        runtime=5,
    params:
        settings=settings("cleaning"),
        code=fingerprint("clean_motion"),
    script:
        "../../scripts/clean_motion.py"
