rule fetch_pose_model:
    """Download the pose model once, on the machine that has the network."""
    output:
        model="results/weights/pose_landmark_full.tflite",
    log:
        "logs/fetch_pose_model.log",
    benchmark:
        "logs/fetch_pose_model.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=20,
    params:
        code=fingerprint("fetch_pose_model"),
    script:
        "../../scripts/fetch_pose_model.py"


rule estimate_poses:
    """Find the players and their joints in every frame."""
    input:
        video=study.file("video"),
        probe=clips.probe,
        timeline=clips.timeline,
        model=clips.pose_model,
    output:
        poses="results/clips/{clip}/poses.npz",
        warnings="results/clips/{clip}/warnings/poses.txt",
    log:
        "logs/estimate_poses/{clip}.log",
    benchmark:
        "logs/estimate_poses/{clip}.tsv"
    wildcard_constraints:
        clip=one_of(clips.rows.keys() - clips.pose_columns),
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=scaled(1000, 6, kiloframes),
        runtime=scaled(5, 2, kiloframes_720p),
    params:
        span=study.cells("start", "end"),
        settings=settings("players"),
        weights=study.weights("players"),
        digests=study.digests("video"),
        code=fingerprint("estimate_poses"),
    script:
        "../../scripts/estimate_poses.py"


rule import_poses:
    """Take poses that the user already has, or those of a replay fixture."""
    input:
        poses=clips.pose_source,
    output:
        poses="results/clips/{clip}/poses.npz",
        warnings="results/clips/{clip}/warnings/poses.txt",
    log:
        "logs/import_poses/{clip}.log",
    benchmark:
        "logs/import_poses/{clip}.tsv"
    wildcard_constraints:
        clip=one_of(clips.pose_columns),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 20),
        runtime=5,
    params:
        digests=clips.pose_digest,
        code=fingerprint("import_poses"),
    script:
        "../../scripts/import_poses.py"
