rule detect_ball:
    """Detect what may be the ball in every frame."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        timeline=out.TIMELINE,
        weights=as_input(study.config.detection.weights),
    output:
        detections=out.DETECTIONS,
        sidecar=out.DETECTIONS_SIDECAR,
        margins=out.DETECTION_MARGINS,
    threads: 2
    resources:
        mem_mb=Scaled(1500, 5, kiloframes),
        runtime=Scaled(5, 0.5, kiloframes_720p),
    params:
        span=study.cells("start", "end"),
        settings=settings("detection"),
        device=study.config.device,
    script:
        "../../scripts/detect_ball.py"


rule track_ball:
    """Link the detections into the track of the ball in play, and filter it."""
    input:
        detections=clips.detections,
        sidecar=study.sidecar("detections"),
        margins=clips.detection_margins,
        probe=out.PROBE.if_made(study),
        timeline=out.TIMELINE.if_made(study),
    output:
        track=out.TRACK,
        sidecar=out.TRACK_SIDECAR,
        margins=out.TRACK_MARGINS,
    wildcard_constraints:
        clip=study.clips_where(lambda clip: not clip.track),
    resources:
        mem_mb=Scaled(600, 50),
        runtime=Scaled(5, 0.5),
    params:
        span=study.cells("start", "end"),
        stated=clips.stated,
        settings=settings("tracking", only=["max_gap", "min_coverage"]),
    script:
        "../../scripts/track_ball.py"


rule import_track:
    """Take a track that the user already has."""
    input:
        track=study.file("track"),
        sidecar=study.sidecar("track"),
        probe=out.PROBE.if_made(study),
        timeline=out.TIMELINE.if_made(study),
    output:
        track=out.TRACK,
        sidecar=out.TRACK_SIDECAR,
        margins=out.TRACK_MARGINS,
    wildcard_constraints:
        clip=study.clips_where(lambda clip: clip.track),
    localrule: True
    params:
        span=study.cells("start", "end"),
        stated=clips.stated,
        settings=settings("tracking", only=["min_coverage"]),
    script:
        "../../scripts/import_track.py"
