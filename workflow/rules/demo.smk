rule film_demo:
    """Generate a rally video whose events are known."""
    output:
        video="results/demo/rally.mp4",
        annotations="results/demo/rally.json",
    log:
        "logs/film_demo.log",
    benchmark:
        "logs/film_demo.tsv"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=scaled(500),
        runtime=scaled(5),
    params:
        code=fingerprint("film_demo"),
    script:
        "../../scripts/film_demo.py"


rule move_demo:
    """Generate a sound motion and its implausible twin."""
    output:
        sound="results/demo/sound.npy",
        twin="results/demo/twin.npy",
    log:
        "logs/move_demo.log",
    benchmark:
        "logs/move_demo.tsv"
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        code=fingerprint("move_demo"),
    script:
        "../../scripts/move_demo.py"
