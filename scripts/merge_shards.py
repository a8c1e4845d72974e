from episieve.job import job
from episieve.scan.pieces import load_search, merge_shards

snakemake = globals()["snakemake"]

with job(snakemake):
    files = snakemake.input
    merge_shards(
        snakemake.output.merged, load_search(files.task, files.strata, snakemake.params.extent), files.shards
    )
