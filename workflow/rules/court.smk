stage = plan.stage("find_court", is_costly=True)


rule find_court:
    """Give each frame of a video a camera in court coordinates: by the court's lines, or from typed corners."""
    input:
        stage.inputs(video=study.file("video"), probe=out.PROBE, timeline=out.TIMELINE),
    output:
        **stage.outputs(cameras=out.CAMERAS, corners=out.COURT, picture=out.COURT_PICTURE),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    wildcard_constraints:
        **stage.only(clip=study.clips_where(lambda clip: clip.video)),
    conda:
        ENVIRONMENT
    resources:
        **stage.resources(mem_mb=Scaled(800, 1, kiloframes), runtime=Scaled(5, 0.02, kiloframes_720p)),
    params:
        **stage.params(clip=study.cells("start", "end", "court", "court_time")),
    script:
        undated("find_court.py")


stage = plan.stage("import_court")


rule import_court:
    """Give a clip with no video one fixed camera, from the court's corners that the user typed."""
    input:
        stage.inputs(track=out.TRACK),
    output:
        **stage.outputs(cameras=out.CAMERAS, corners=out.COURT),
    log:
        stage.log,
    benchmark:
        stage.benchmark
    wildcard_constraints:
        **stage.only(clip=study.clips_where(lambda clip: not clip.video)),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **stage.params(clip=study.cells("court")),
    script:
        undated("import_court.py")
