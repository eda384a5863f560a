stage = plan.stage("match_events")


rule match_events:
    """Pair one event detector's bounces and hits with a clip's annotations."""
    input:
        stage.inputs(
            annotations=study.file("annotations"),
            predictions=clips.predictions,
            track=out.TRACK.if_made(study),
            probe=out.PROBE.if_made(study),
            timeline=out.TIMELINE.if_made(study),
        ),
    output:
        **stage.outputs(matches=out.MATCHES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    # After an edit, scoring waits for these jobs, so they go first. The shots can be fitted beside it.
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(clip=clips.timing, settings=settings("matching")),
    script:
        undated("match_events.py")


stage = plan.stage("match_annotators", script="match_events")


rule match_annotators:
    """Pair the bounces and hits of a clip's two annotators."""
    input:
        stage.inputs(
            annotations=study.file("annotations"),
            predictions=study.file("annotations2"),
            track=out.TRACK.if_made(study),
            probe=out.PROBE.if_made(study),
            timeline=out.TIMELINE.if_made(study),
        ),
    output:
        **stage.outputs(matches=out.ANNOTATOR_MATCHES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(clip=clips.timing, settings=settings("matching")),
    script:
        undated("match_events.py")


stage = plan.stage("score_events")


rule score_events:
    """Score each event detector over all annotated clips, with bootstrap confidence intervals."""
    input:
        stage.inputs(matches=clips.matches),
    output:
        **stage.outputs(**out.SCORE_TABLES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(
            results=clips.scored, settings=settings("matching", only=["ignore_tags"]), seed=study.config.seed
        ),
    script:
        undated("score_events.py")


stage = plan.stage("score_agreement")


rule score_agreement:
    """Score how well the two annotators' bounces and hits agree, over all clips that have both."""
    input:
        stage.inputs(matches=list(out.files_of(study, [out.ANNOTATOR_MATCHES]))),
    output:
        **stage.outputs(agreement=out.AGREEMENT),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(
            clips=[clip.clip for clip in study.clips if clip.annotations2],
            settings=settings("matching", only=["ignore_tags"]),
        ),
    script:
        undated("score_agreement.py")


stage = plan.stage("score_tracks")


rule score_tracks:
    """Score the ball tracks of the clips that have ball labels."""
    input:
        stage.inputs(
            tracks=[out.TRACK.format(clip=clip) for clip in out.ball_labels(study)],
            labels=list(out.ball_labels(study).values()),
        ),
    output:
        **stage.outputs(ball_scores=out.BALL_SCORES),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(clips=list(out.ball_labels(study))),
    script:
        undated("score_tracks.py")
