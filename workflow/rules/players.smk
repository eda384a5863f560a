rule fetch_pose_model:
    """Download the pose model once, on the machine that has the network."""
    output:
        model=out.POSE_MODEL,
    localrule: True
    script:
        "../../scripts/fetch_pose_model.py"


rule estimate_poses:
    """Find the players and their joints."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        timeline=out.TIMELINE,
        cameras=out.CAMERAS,
        model=clips.pose_model,
        detections=clips.ball_for_poses,
    output:
        poses=out.POSES,
    wildcard_constraints:
        clip=study.clips_where(lambda clip: clip.clip not in study.pose_files),
    threads: 2
    resources:
        mem_mb=Scaled(1000, 6, kiloframes),
        runtime=Scaled(5, 2, kiloframes_720p),
    params:
        span=study.cells("start", "end"),
        settings=settings("players"),
    script:
        "../../scripts/estimate_poses.py"


rule import_poses:
    """Take poses that the user already has, or those of a replay fixture."""
    input:
        poses=clips.pose_file,
        timeline=out.TIMELINE.if_made(study),
    output:
        poses=out.POSES,
    wildcard_constraints:
        clip=one_of(study.pose_files),
    localrule: True
    script:
        "../../scripts/import_poses.py"
