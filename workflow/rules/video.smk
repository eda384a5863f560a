stage = plan.stage("probe_video")


rule probe_video:
    """Check a video, and note its rate, size and length. It goes first, as it tells what the other jobs will cost."""
    input:
        stage.inputs(video=study.file("video"), videos=clips.later_chapters),
    output:
        **stage.outputs(probe=out.PROBE),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(clip=study.cells("start", "end", "slow_motion")),
    script:
        undated("probe_video.py")


stage = plan.stage("measure_timeline", is_costly=True)


rule measure_timeline:
    """Measure the frame times, duplicates, cuts and camera motion of a clip's piece, where no ball is sought."""
    input:
        stage.inputs(video=study.file("video"), probe=out.PROBE),
    output:
        **stage.outputs(timeline=out.PIECE_TIMELINE),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    wildcard_constraints:
        **stage.only(clip=study.clips_where(lambda clip: not out.is_detected(study, clip))),
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600), runtime=Scaled(5, 0.08, kiloframes_720p)),
    params:
        **stage.params(span=study.cells("start", "end"), piece=clips.piece),
    script:
        undated("measure_timeline.py")


stage = plan.stage("join_timelines")


rule join_timelines:
    """Join the timelines of a clip's pieces: number their frames through, and link their camera motion."""
    input:
        stage.inputs(pieces=clips.pieces(out.PIECE_TIMELINE)),
    output:
        **stage.outputs(timeline=out.TIMELINE),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(span=study.cells("start", "end")),
    script:
        undated("join_timelines.py")


stage = plan.stage("detect_onsets", is_costly=True)


rule detect_onsets:
    """Find the sudden sounds in a clip's audio, any of which may be a racket on the ball."""
    input:
        stage.inputs(video=study.file("video"), probe=out.PROBE),
    output:
        **stage.outputs(onsets=out.ONSETS),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 1, kiloframes), runtime=Scaled(5, 0.01, kiloframes)),
    params:
        **stage.params(span=study.cells("start", "end")),
    script:
        undated("detect_onsets.py")
