rule match_events:
    """Pair one system's events with a clip's annotations."""
    input:
        annotations=study.file("annotations"),
        predictions=clips.predictions,
        track=out.TRACK.if_made(study),
        probe=out.PROBE.if_made(study),
        timeline=out.TIMELINE.if_made(study),
    output:
        matches=out.MATCHES,
    # After an edit, scoring waits for these. The shots can be fitted beside it.
    priority: 1
    localrule: True
    params:
        clip=clips.timing,
        settings=settings("matching"),
    script:
        "../../scripts/match_events.py"


rule match_annotators:
    """Pair a clip's two sets of annotations."""
    input:
        annotations=study.file("annotations"),
        predictions=study.file("annotations2"),
        track=out.TRACK.if_made(study),
        probe=out.PROBE.if_made(study),
        timeline=out.TIMELINE.if_made(study),
    output:
        matches=out.ANNOTATOR_MATCHES,
    localrule: True
    params:
        clip=clips.timing,
        settings=settings("matching"),
    script:
        "../../scripts/match_events.py"


rule score_events:
    """Pool the matches into scores, with bootstrap intervals."""
    input:
        matches=clips.matches,
    output:
        **out.SCORE_TABLES,
    localrule: True
    params:
        results=clips.scored,
        settings=settings("matching", only=["ignore_tags"]),
        seed=study.config.seed,
    script:
        "../../scripts/score_events.py"


rule score_agreement:
    """Pool the agreement of the two annotators."""
    input:
        matches=list(out.files_of(study, [out.ANNOTATOR_MATCHES])),
    output:
        agreement=out.AGREEMENT,
    localrule: True
    params:
        clips=[clip.clip for clip in study.clips if clip.annotations2],
        settings=settings("matching", only=["ignore_tags"]),
    script:
        "../../scripts/score_agreement.py"


rule score_tracks:
    """Score the ball tracks of the clips that have ball labels."""
    input:
        tracks=[out.TRACK.format(clip=clip) for clip in out.ball_labels(study)],
        labels=list(map(as_input, out.ball_labels(study).values())),
    output:
        ball_scores=out.BALL_SCORES,
    localrule: True
    params:
        clips=list(out.ball_labels(study)),
    script:
        "../../scripts/score_tracks.py"
