from rallyflow.study.report import report_contents


rule draw_overlay:
    """Draw the ball, the players and the first system's events on the video."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        track=out.TRACK.if_made(study),
        poses=clips.poses,
        events=clips.first_events,
    output:
        overlay=out.OVERLAY,
    resources:
        mem_mb=Scaled(800, 3, kiloframes),
        runtime=Scaled(5, 0.4, kiloframes_720p),
    params:
        span=study.cells("start", "end"),
    script:
        "../../scripts/draw_overlay.py"


rule cut_highlights:
    """Cut the dead time out of the video."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        timeline=out.TIMELINE,
        shots=out.SHOTS,
    output:
        highlights=out.HIGHLIGHTS,
    resources:
        mem_mb=Scaled(800, 1, kiloframes),
        runtime=Scaled(5, 0.7, kiloframes_720p),
    script:
        "../../scripts/cut_highlights.py"


rule write_report:
    """Put all results on one page that opens offline."""
    input:
        results=lambda wildcards: [path for part in report_contents(study).parts for path in part.results],
        annotations=[file for clip in study.clips for file in as_input(clip.annotations)],
    output:
        page=out.REPORT,
    localrule: True
    params:
        contents=lambda wildcards: report_contents(study).model_dump(),
    script:
        "../../scripts/write_report.py"
