rule example_study:
    """Simulate the study that is analysed when no `genotypes` is configured."""
    output:
        multiext(example_prefix(config), ".bed", ".bim", ".fam"),
    log:
        LOGS + "/example_study.log",
    conda:
        "../envs/search.yaml"
    threads: 1
    resources:
        **sized(),
    params:
        version=__version__,
        recipe=lambda wildcards: (WORKFLOW / "resources" / "example.yaml").read_text("utf-8"),
    script:
        "../scripts/example_study.py"
