import yaml

from episieve.job import job
from episieve.simulate import write_example

snakemake = globals()["snakemake"]

with job(snakemake):
    write_example(yaml.safe_load(snakemake.params.recipe), snakemake.output[0].removesuffix(".bed"))
