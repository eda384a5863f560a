from rallyflow.study.report import report_contents

stage = plan.stage("draw_overlay", is_costly=True)


rule draw_overlay:
    """Draw the ball, the players and the first system's events on one piece of the video, with no sound."""
    input:
        stage.inputs(
            video=study.file("video"),
            probe=out.PROBE,
            timeline=out.TIMELINE,
            track=out.TRACK.if_made(study),
            poses=clips.poses,
            events=clips.first_events,
        ),
    output:
        **stage.outputs(overlay=out.PIECE_OVERLAY),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(800, 3, Kiloframes(of_clip=True)), runtime=Scaled(5, 0.4, kiloframes_720p)),
    params:
        **stage.params(piece=clips.piece),
    script:
        undated("draw_overlay.py")


stage = plan.stage("join_overlays")


rule join_overlays:
    """Copy the overlay's pieces into one file, without encoding them again, and add the sound."""
    input:
        stage.inputs(
            video=study.file("video"), probe=out.PROBE, timeline=out.TIMELINE, pieces=clips.pieces(out.PIECE_OVERLAY)
        ),
    output:
        **stage.outputs(overlay=out.OVERLAY),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600), runtime=Scaled(5, 0.02, kiloframes)),
    params:
        **stage.params(span=study.cells("start", "end")),
    script:
        undated("join_overlays.py")


stage = plan.stage("cut_highlights", is_costly=True)


rule cut_highlights:
    """Cut the dead time out of the video."""
    input:
        stage.inputs(video=study.file("video"), probe=out.PROBE, timeline=out.TIMELINE, shots=out.SHOTS),
    output:
        **stage.outputs(highlights=out.HIGHLIGHTS),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(800, 1, kiloframes), runtime=Scaled(5, 0.7, kiloframes_720p)),
    params:
        **stage.params(),
    script:
        undated("cut_highlights.py")


stage = plan.stage("write_report")


rule write_report:
    """Put all results on one page that opens offline."""
    input:
        stage.inputs(
            results=lambda wildcards: [path for part in report_contents(study).parts for path in part.results],
            annotations=[clip.annotations for clip in study.clips if clip.annotations],
        ),
    output:
        **stage.outputs(page=out.REPORT),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(contents=lambda wildcards: report_contents(study).model_dump()),
    script:
        undated("write_report.py")
