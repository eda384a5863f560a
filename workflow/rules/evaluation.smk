rule match_events:
    """Pair one system's events with a clip's annotations."""
    input:
        annotations=study.file("annotations"),
        predictions=clips.predictions,
        track=clips.track,
        probe=clips.probe,
        timeline=clips.timeline,
    output:
        matches="results/clips/{clip}/matches/{system}.csv",
        warnings="results/clips/{clip}/warnings/matches/{system}.txt",
    log:
        "logs/match_events/{clip}/{system}.log",
    benchmark:
        "logs/match_events/{clip}/{system}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        clip=clips.timing,
        settings=settings("matching"),
        digests=study.digests("annotations"),
        digest=clips.predictions_digest,
        code=fingerprint("match_events"),
    script:
        "../../scripts/match_events.py"


rule match_annotators:
    """Pair a clip's two sets of annotations."""
    input:
        annotations=study.file("annotations"),
        predictions=study.file("annotations2"),
        track=clips.track,
        probe=clips.probe,
        timeline=clips.timeline,
    output:
        matches="results/clips/{clip}/agreement.csv",
        warnings="results/clips/{clip}/warnings/agreement.txt",
    log:
        "logs/match_annotators/{clip}.log",
    benchmark:
        "logs/match_annotators/{clip}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        clip=clips.timing,
        settings=settings("matching"),
        digests=study.digests("annotations", "annotations2"),
        code=fingerprint("match_events"),
    script:
        "../../scripts/match_events.py"


rule score_events:
    """Pool the matches into scores, with bootstrap intervals."""
    input:
        matches=[result["path"] for result in clips.results],
    output:
        scores="results/evaluation/scores.csv",
        scores_raw="results/evaluation/scores_raw.csv",
        confusions="results/evaluation/confusions.csv",
        offsets="results/evaluation/offsets.csv",
        sweep="results/evaluation/sweep.csv",
        differences="results/evaluation/differences.csv",
        warnings="results/evaluation/warnings.txt",
    log:
        "logs/score_events.log",
    benchmark:
        "logs/score_events.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 50),
        runtime=10,
    params:
        results=lambda wildcards: clips.results,
        settings=settings("matching", only=["ignore_tags"]),
        seed=study.config.seed,
        code=fingerprint("score_events"),
    script:
        "../../scripts/score_events.py"


rule score_agreement:
    """Pool the agreement of the two annotators."""
    input:
        matches=list(clips.annotated_twice.values()),
    output:
        agreement="results/evaluation/agreement.csv",
    log:
        "logs/score_agreement.log",
    benchmark:
        "logs/score_agreement.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        clips=list(clips.annotated_twice),
        settings=settings("matching", only=["ignore_tags"]),
        code=fingerprint("score_agreement"),
    script:
        "../../scripts/score_agreement.py"


rule score_tracks:
    """Score the ball tracks of the clips that have ball labels."""
    input:
        tracks=expand("results/clips/{clip}/ball.csv", clip=clips.ball_labels),
        labels=[as_input(path) for path in clips.ball_labels.values()],
    output:
        ball_scores="results/evaluation/ball_scores.csv",
    log:
        "logs/score_tracks.log",
    benchmark:
        "logs/score_tracks.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 30),
        runtime=5,
    params:
        clips=list(clips.ball_labels),
        digests=[digest(path) for path in clips.ball_labels.values()],
        code=fingerprint("score_tracks"),
    script:
        "../../scripts/score_tracks.py"
