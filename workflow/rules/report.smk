rule draw_overlay:
    """Draw the ball, the players and the first system's events on the video."""
    input:
        video=study.file("video"),
        probe=clips.probe,
        track=clips.track,
        poses=clips.poses,
        events=clips.first_events,
    output:
        overlay="results/clips/{clip}/overlay.mp4",
    log:
        "logs/draw_overlay/{clip}.log",
    benchmark:
        "logs/draw_overlay/{clip}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(800, 3, kiloframes),
        runtime=scaled(5, 0.7, kiloframes_720p),
    params:
        span=study.cells("start", "end"),
        digests=study.digests("video"),
        code=fingerprint("draw_overlay"),
    script:
        "../../scripts/draw_overlay.py"


rule diagnose_motion:
    """Plot why a motion scored as it did, and animate the simulated body over it."""
    input:
        reference="results/motions/{motion}/reference.npz",
        simulation="results/motions/{motion}/simulation.npz",
    output:
        diagnosis="results/motions/{motion}/diagnosis.png",
        animation="results/motions/{motion}/animation.mp4",
    log:
        "logs/diagnose_motion/{motion}.log",
    benchmark:
        "logs/diagnose_motion/{motion}.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(600, 20),
        runtime=scaled(5, 2),
    params:
        settings=settings("physics"),
        code=fingerprint("diagnose_motion"),
    script:
        "../../scripts/diagnose_motion.py"


contents = report_contents(clips, motions)


rule write_report:
    """Put all results on one page that opens offline."""
    input:
        list(contents.paths()),
    output:
        page="results/report.html",
    log:
        "logs/write_report.log",
    benchmark:
        "logs/write_report.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        contents=contents.model_dump(),
        code=fingerprint("write_report"),
    script:
        "../../scripts/write_report.py"
