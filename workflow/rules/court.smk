rule find_court:
    """Give each frame of a video a camera in court coordinates: from its lines, or followed from typed corners."""
    input:
        video=study.file("video"),
        probe=out.PROBE,
        timeline=out.TIMELINE,
    output:
        cameras=out.CAMERAS,
        corners=out.COURT,
        picture=out.COURT_PICTURE,
    wildcard_constraints:
        clip=study.clips_where(lambda clip: clip.video),
    resources:
        mem_mb=Scaled(800, 1, kiloframes),
        runtime=Scaled(5, 0.2, kiloframes_720p),
    params:
        clip=study.cells("start", "end", "court"),
    script:
        "../../scripts/find_court.py"


rule import_court:
    """Give a clip with no video the one camera of its typed corners."""
    input:
        track=out.TRACK,
        margins=out.TRACK_MARGINS,
    output:
        cameras=out.CAMERAS,
        corners=out.COURT,
    wildcard_constraints:
        clip=study.clips_where(lambda clip: not clip.video),
    localrule: True
    params:
        clip=study.cells("court"),
    script:
        "../../scripts/import_court.py"
