stage = plan.stage("detect_ball", is_costly=True)


rule detect_ball:
    """Measure the frame times, cuts and camera motion of a clip's piece, and detect the ball, in one pass."""
    input:
        stage.inputs(
            video=study.file("video"),
            probe=out.PROBE,
            onsets=out.ONSETS,
            weights=as_input(study.config.detection.weights),
        ),
    output:
        **stage.outputs(detections=out.PIECE_DETECTIONS, timeline=out.PIECE_TIMELINE),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    wildcard_constraints:
        **stage.only(clip=study.clips_where(lambda clip: out.is_detected(study, clip))),
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(1000), runtime=Scaled(5, 0.15, kiloframes_720p, in_dead_time=0.6)),
    params:
        **stage.params(
            span=study.cells("start", "end"), piece=clips.piece, settings=settings("detection", only=["proposals"])
        ),
    script:
        undated("detect_ball.py")


stage = plan.stage("tabulate_detections")


rule tabulate_detections:
    """Put the ball detections of a clip's pieces into one table, for other programs."""
    input:
        stage.inputs(pieces=clips.pieces(out.PIECE_DETECTIONS), timeline=out.TIMELINE),
    output:
        **stage.outputs(table=out.DETECTIONS, sidecar=out.DETECTIONS_SIDECAR),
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
        undated("tabulate_detections.py")


stage = plan.stage("track_ball")


rule track_ball:
    """Link a clip's ball detections into the track of the ball in play, and smooth it; or take the user's track."""
    input:
        stage.inputs(clips.ball, probe=out.PROBE.if_made(study), timeline=out.TIMELINE.if_made(study)),
    output:
        **stage.outputs(track=out.TRACK, table=out.TRACK_TABLE, sidecar=out.TRACK_SIDECAR, play=out.PLAY),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 50), runtime=Scaled(5, 0.5)),
    params:
        **stage.params(clip=study.cells("start", "end", "slow_motion"), stated=clips.stated, settings=clips.tracking),
    script:
        undated("track_ball.py")
