rule probe_video:
    """Check a video, and note its rate, size and length."""
    input:
        video=study.file("video"),
    output:
        probe="results/clips/{clip}/video.json",
        warnings="results/clips/{clip}/warnings/video.txt",
    log:
        "logs/probe_video/{clip}.log",
    benchmark:
        "logs/probe_video/{clip}.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        span=study.cells("start", "end"),
        digests=study.digests("video"),
        code=fingerprint("probe_video"),
    script:
        "../../scripts/probe_video.py"


rule measure_timeline:
    """Measure each frame's time, the copies, the cuts and the camera's motion."""
    input:
        video=study.file("video"),
    output:
        timeline="results/clips/{clip}/timeline.npz",
    log:
        "logs/measure_timeline/{clip}.log",
    benchmark:
        "logs/measure_timeline/{clip}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        span=study.cells("start", "end"),
        digests=study.digests("video"),
        code=fingerprint("measure_timeline"),
    script:
        "../../scripts/measure_timeline.py"


rule detect_ball:
    """Find ball candidates in every frame."""
    input:
        video=study.file("video"),
        probe=clips.probe,
        timeline=clips.timeline,
        weights=study.weights_file("detection"),
    output:
        detections="results/clips/{clip}/detections.csv",
        sidecar="results/clips/{clip}/detections.json",
    log:
        "logs/detect_ball/{clip}.log",
    benchmark:
        "logs/detect_ball/{clip}.tsv"
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=scaled(1500, 5, kiloframes),
        runtime=scaled(5, 0.5, kiloframes_720p),
    params:
        span=study.cells("start", "end"),
        settings=settings("detection"),
        weights=study.weights("detection"),
        device=study.config.device,
        digests=study.digests("video"),
        code=fingerprint("detect_ball"),
    script:
        "../../scripts/detect_ball.py"


rule track_ball:
    """Link the candidates into the track of the ball in play, and filter it."""
    input:
        detections=clips.detections,
        probe=clips.probe,
        timeline=clips.timeline,
    output:
        track="results/clips/{clip}/ball.csv",
        sidecar="results/clips/{clip}/ball.json",
        warnings="results/clips/{clip}/warnings/track.txt",
    log:
        "logs/track_ball/{clip}.log",
    benchmark:
        "logs/track_ball/{clip}.tsv"
    wildcard_constraints:
        clip=clips.lacking("track"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(600, 50),
        runtime=scaled(5, 0.5),
    params:
        span=study.cells("start", "end"),
        stated=clips.stated,
        settings=settings("tracking"),
        digests=study.digests("detections"),
        code=fingerprint("track_ball"),
    script:
        "../../scripts/track_ball.py"


rule import_track:
    """Take a track that the user already has."""
    input:
        track=study.file("track"),
        probe=clips.probe,
        timeline=clips.timeline,
    output:
        track="results/clips/{clip}/ball.csv",
        sidecar="results/clips/{clip}/ball.json",
        warnings="results/clips/{clip}/warnings/track.txt",
    log:
        "logs/import_track/{clip}.log",
    benchmark:
        "logs/import_track/{clip}.tsv"
    wildcard_constraints:
        clip=clips.having("track"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500, 30),
        runtime=5,
    params:
        span=study.cells("start", "end"),
        stated=clips.stated,
        settings=settings("tracking", only=["min_coverage"]),
        digests=study.digests("track"),
        code=fingerprint("import_track"),
    script:
        "../../scripts/import_track.py"
