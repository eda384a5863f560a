# A clip that is longer than video.piece_s goes through these rules, in place of the four that do the same in one job.


ruleorder: join_timelines > measure_timeline
ruleorder: join_detections > detect_ball
ruleorder: join_poses > estimate_poses
ruleorder: join_overlays > draw_overlay


rule measure_timeline_piece:
    """Measure the timeline of one piece."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
    output:
        timeline=out.PIECE_TIMELINE,
    resources:
        mem_mb=Scaled(600),
        runtime=Scaled(5, 0.2, kiloframes_720p, clips.piece_share),
    params:
        span=study.cells("start", "end"),
        piece=clips.piece,
    script:
        "../../scripts/measure_timeline_piece.py"


rule join_timelines:
    """Number the pieces' frames through, and link their camera motion."""
    input:
        pieces=clips.pieces(out.PIECE_TIMELINE),
    output:
        timeline=out.TIMELINE,
    wildcard_constraints:
        clip=study.clips_where(clips.is_long),
    localrule: True
    params:
        span=study.cells("start", "end"),
    script:
        "../../scripts/join_timelines.py"


rule detect_ball_piece:
    """Detect what may be the ball in one piece."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        timeline=out.TIMELINE,
        weights=as_input(study.config.detection.weights),
    output:
        detections=out.PIECE_DETECTIONS,
    resources:
        mem_mb=Scaled(1500),
        runtime=Scaled(5, 0.8, kiloframes_720p, clips.piece_share),
    params:
        piece=clips.piece,
        settings=settings("detection"),
        device=study.config.device,
    script:
        "../../scripts/detect_ball_piece.py"


rule join_detections:
    """Put the pieces' detections into one table. They are linked as a whole, so the track has no seams."""
    input:
        pieces=clips.pieces(out.PIECE_DETECTIONS),
        timeline=out.TIMELINE,
    output:
        detections=out.DETECTIONS,
        sidecar=out.DETECTIONS_SIDECAR,
        margins=out.DETECTION_MARGINS,
    wildcard_constraints:
        clip=study.clips_where(clips.is_long),
    localrule: True
    script:
        "../../scripts/join_detections.py"


rule estimate_poses_piece:
    """Find the players and their joints in one piece."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        timeline=out.TIMELINE,
        cameras=out.CAMERAS,
        model=clips.pose_model,
        detections=clips.ball_for_poses,
    output:
        poses=out.PIECE_POSES,
        line_ups=out.PIECE_LINE_UPS,
    resources:
        mem_mb=Scaled(1000, 6, kiloframes, clips.piece_share),
        runtime=Scaled(5, 2, kiloframes_720p, clips.piece_share),
    params:
        piece=clips.piece,
    script:
        "../../scripts/estimate_poses_piece.py"


rule join_poses:
    """Put the pieces' poses together, and tell the people apart over the whole clip."""
    input:
        poses=clips.pieces(out.PIECE_POSES),
        line_ups=clips.pieces(out.PIECE_LINE_UPS),
        timeline=out.TIMELINE,
    output:
        poses=out.POSES,
    wildcard_constraints:
        clip=study.clips_where(lambda clip: clips.is_long(clip) and clip.clip not in study.pose_files),
    resources:
        mem_mb=Scaled(600, 2),
        runtime=Scaled(5, 0.01),
    params:
        settings=settings("players"),
    script:
        "../../scripts/join_poses.py"


rule draw_overlay_piece:
    """Draw one piece of the overlay, with no sound."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        timeline=out.TIMELINE,
        track=out.TRACK.if_made(study),
        poses=clips.poses,
        events=clips.first_events,
    output:
        overlay=out.PIECE_OVERLAY,
    resources:
        mem_mb=Scaled(800, 3, kiloframes),
        runtime=Scaled(5, 0.4, kiloframes_720p, clips.piece_share),
    params:
        piece=clips.piece,
    script:
        "../../scripts/draw_overlay_piece.py"


rule join_overlays:
    """Copy the overlay's pieces into one file, without encoding them again, and add the sound."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        timeline=out.TIMELINE,
        pieces=clips.pieces(out.PIECE_OVERLAY),
    output:
        overlay=out.OVERLAY,
    wildcard_constraints:
        clip=study.clips_where(clips.is_long),
    resources:
        mem_mb=Scaled(600),
        runtime=Scaled(5, 0.02, kiloframes),
    params:
        span=study.cells("start", "end"),
    script:
        "../../scripts/join_overlays.py"
