from rallyflow.study import playback
from rallyflow.study.report import CLIP_FILES, MOTION_FILES, report_contents, results_of, shared_contents

stage = plan.stage("prepare_playback")


rule prepare_playback:
    """Pack the ball, the court and the players for the report to draw, and note whether browsers play the video."""
    input:
        stage.inputs(
            video=study.file("video"),
            probe=out.PROBE,
            timeline=out.TIMELINE,
            track=out.TRACK.if_made(study),
            poses=clips.poses,
            cameras=out.CAMERAS,
        ),
    output:
        **stage.outputs(drawing=out.DRAWING, playback=out.PLAYBACK),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(400, 2, kiloframes), runtime=Scaled(5, 0.001, kiloframes)),
    params:
        **stage.params(clip=study.cells(*playback.CELLS)),
    script:
        undated("prepare_playback.py")


stage = plan.stage("encode_light_copy", is_costly=True)


rule encode_light_copy:
    """Encode one piece of a small, playable copy of a video that browsers cannot play."""
    input:
        stage.inputs(video=study.file("video"), probe=out.PROBE, timeline=out.TIMELINE),
    output:
        **stage.outputs(video=out.PIECE_LIGHT_COPY),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 0.5, Kiloframes(of_clip=True)), runtime=Scaled(5, 0.3, kiloframes_720p)),
    params:
        **stage.params(piece=clips.piece),
    script:
        undated("encode_light_copy.py")


stage = plan.stage("join_light_copy", script="join_video")


rule join_light_copy:
    """Join the pieces of a video's small copy for browsers into one file, and add the sound."""
    input:
        stage.inputs(
            video=study.file("video"),
            probe=out.PROBE,
            timeline=out.TIMELINE,
            pieces=clips.pieces(out.PIECE_LIGHT_COPY),
        ),
    output:
        **stage.outputs(video=out.LIGHT_COPY),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600), runtime=Scaled(5, 0.02, kiloframes)),
    params:
        **stage.params(),
    script:
        undated("join_video.py")


for stage in plan.batches("chart_motion", motions.batches()):

    rule:
        """Write the curves that the report draws of a motion's physics simulation."""
        name:
            stage.rule
        input:
            stage.inputs(reference=out.REFERENCE, simulation=out.SIMULATION),
        output:
            **stage.outputs(charts=out.CHARTS),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(settings=settings("physics")),
        script:
            undated("chart_motion.py")


stage = plan.stage("write_report")


rule write_report:
    """Write the study's report: all results on one HTML page that opens offline."""
    input:
        stage.inputs(
            results=lambda wildcards: results_of(report_contents(study)),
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


stage = plan.stage("draw_overlay", is_costly=True)


rule draw_overlay:
    """Draw the ball, the players and the first detector's events on one piece of a clip, with no sound."""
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


stage = plan.stage("join_overlays", script="join_video")


rule join_overlays:
    """Join the pieces of a clip's overlay video into one file, and add the sound."""
    input:
        stage.inputs(
            video=study.file("video"), probe=out.PROBE, timeline=out.TIMELINE, pieces=clips.pieces(out.PIECE_OVERLAY)
        ),
    output:
        **stage.outputs(video=out.OVERLAY),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600), runtime=Scaled(5, 0.02, kiloframes)),
    params:
        **stage.params(),
    script:
        undated("join_video.py")


stage = plan.stage("cut_highlights", is_costly=True)


rule cut_highlights:
    """Make a clip's highlights video: cut out the time between points, and draw the score on it."""
    input:
        stage.inputs(
            video=study.file("video"), probe=out.PROBE, timeline=out.TIMELINE, match=out.MATCH, shots=out.SHOTS
        ),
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


stage = plan.stage("encode_play", is_costly=True)


rule encode_play:
    """Encode one piece of the small video of a clip's rallies, for the shared report."""
    input:
        stage.inputs(
            video=study.file("video"), probe=out.PROBE, timeline=out.TIMELINE, match=out.MATCH, shots=out.SHOTS
        ),
    output:
        **stage.outputs(video=out.PIECE_PLAY),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600, 0.5, Kiloframes(of_clip=True)), runtime=Scaled(5, 0.3, kiloframes_720p)),
    params:
        **stage.params(piece=clips.piece),
    script:
        undated("encode_play.py")


stage = plan.stage("join_play", script="join_video")


rule join_play:
    """Join the pieces of the shared report's video of a clip's rallies into one file, and add the sound."""
    input:
        stage.inputs(
            video=study.file("video"),
            probe=out.PROBE,
            timeline=out.TIMELINE,
            match=out.MATCH,
            shots=out.SHOTS,
            pieces=clips.pieces(out.PIECE_PLAY),
        ),
    output:
        **stage.outputs(video=out.SHARED_PLAY),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(600), runtime=Scaled(5, 0.02, kiloframes)),
    params:
        **stage.params(),
    script:
        undated("join_video.py")


stage = plan.stage("share_clip", script="copy_files")


rule share_clip:
    """Copy the files of a clip that the report's page loads into the shared report's folder."""
    input:
        stage.inputs(**{role: CLIP_FILES[role] for role in out.SHARED_OF_CLIP}),
    output:
        **stage.outputs(**out.SHARED_OF_CLIP),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(names=list(out.SHARED_OF_CLIP)),
    script:
        undated("copy_files.py")


stage = plan.stage("write_shared_report", script="write_report")


rule write_shared_report:
    """Write the report for someone who has neither the study nor its videos."""
    input:
        stage.inputs(
            results=lambda wildcards: results_of(shared_contents(study)),
            annotations=[clip.annotations for clip in study.clips if clip.annotations],
        ),
    output:
        **stage.outputs(page=out.SHARED_REPORT),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(contents=lambda wildcards: shared_contents(study).model_dump()),
    script:
        undated("write_report.py")


for stage in plan.batches("share_motions", motions.batches() | motions.screened_batches, script="copy_files"):

    rule:
        """Copy the files of a motion that the report's page loads into the shared report's folder."""
        name:
            stage.rule
        input:
            stage.inputs(**{role: MOTION_FILES[role] for role in motions.shared}),
        output:
            **stage.outputs(**motions.shared),
        log:
            stage.log,
        benchmark:
            stage.benchmark
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **stage.params(names=list(motions.shared)),
        script:
            undated("copy_files.py")
