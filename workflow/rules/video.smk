rule probe_video:
    """Check a video, and note its rate, size and length. It goes first, as it tells what the other jobs will cost."""
    input:
        video=study.file("video"),
    output:
        probe=out.PROBE,
    priority: 1
    localrule: True
    params:
        span=study.cells("start", "end"),
    script:
        "../../scripts/probe_video.py"


rule measure_timeline:
    """Measure each frame's time, the copies, the cuts and the camera's motion."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
    output:
        timeline=out.TIMELINE,
    resources:
        mem_mb=Scaled(600, 1, kiloframes),
        runtime=Scaled(5, 0.2, kiloframes_720p),
    params:
        span=study.cells("start", "end"),
    script:
        "../../scripts/measure_timeline.py"


rule detect_onsets:
    """Find the sudden sounds, any of which may be a hit."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
    output:
        onsets=out.ONSETS,
    resources:
        mem_mb=Scaled(600, 1, kiloframes),
        runtime=Scaled(5, 0.01, kiloframes),
    params:
        span=study.cells("start", "end"),
    script:
        "../../scripts/detect_onsets.py"
