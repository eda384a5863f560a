stage = plan.stage("fetch_pose_model")


rule fetch_pose_model:
    """Download the pose model's weights once, on the machine that is online."""
    input:
        stage.inputs(),
    output:
        **stage.outputs(model=out.POSE_MODEL),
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
        undated("fetch_pose_model.py")


stage = plan.stage("estimate_poses", is_costly=True)


rule estimate_poses:
    """Find the players and their joints, in one piece of a clip."""
    input:
        stage.inputs(
            video=study.file("video"),
            probe=out.PROBE,
            timeline=out.TIMELINE,
            cameras=out.CAMERAS,
            weights=clips.pose_model,
            track=clips.for_poses(out.TRACK),
            play=clips.for_poses(out.PLAY),
        ),
    output:
        **stage.outputs(poses=out.PIECE_POSES, line_ups=out.PIECE_LINE_UPS),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    threads: clips.piece_threads
    resources:
        **stage.resources(
            mem_mb=Scaled(1000, 6, kiloframes), runtime=Scaled(5, 0.2, kiloframes_720p, in_dead_time=0.05)
        ),
    params:
        **stage.params(piece=clips.piece),
    script:
        undated("estimate_poses.py")


stage = plan.stage("join_poses")


rule join_poses:
    """Join the player poses of a clip's pieces, and tell the people apart over the whole clip."""
    input:
        stage.inputs(
            poses=clips.pieces(out.PIECE_POSES), line_ups=clips.pieces(out.PIECE_LINE_UPS), timeline=out.TIMELINE
        ),
    output:
        **stage.outputs(poses=out.POSES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    wildcard_constraints:
        **stage.only(clip=study.clips_where(lambda clip: clip.clip not in study.pose_files)),
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 2), runtime=Scaled(5, 0.01)),
    params:
        **stage.params(settings=settings("players", only=["min_coverage"])),
    script:
        undated("join_poses.py")


stage = plan.stage("import_poses")


rule import_poses:
    """Import a clip's player poses from the user's own file, or from an event benchmark's replay fixture."""
    input:
        stage.inputs(poses=clips.pose_file, timeline=out.TIMELINE.if_made(study)),
    output:
        **stage.outputs(poses=out.POSES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    wildcard_constraints:
        **stage.only(clip=one_of(study.pose_files)),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(),
    script:
        undated("import_poses.py")
