include: "workflow/Snakefile"


# Snakemake forgets the default target of an included file.
rule default:
    input:
        rules.all.input,
