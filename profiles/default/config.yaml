# Snakemake reads this profile on every run. A killed run leaves half-written outputs: redo them.
rerun-incomplete: true
