# episieve: an exhaustive search for interacting SNPs. The keys of `config` are in config/config.yaml.

import re

from snakemake.utils import min_version

from episieve.config import require_inputs, resolve, trait_folder
from episieve.errors import InputError
from episieve.io.formats import genotype_files

min_version("9.0")

try:
    config = resolve(config)
    GENOTYPE_FILES = [path for entry in config["genotypes"] for path in genotype_files(entry)]
    # In a module, the inputs may be the outputs of the outer workflow.
    if workflow.snakefile == workflow.main_snakefile:
        require_inputs(config)
except InputError as error:
    raise WorkflowError(str(error)) from None

RESULTS = config["results"]
LOGS = RESULTS + "/logs"
TRAIT = RESULTS + "/{trait}"
WORK = TRAIT + "/work"
# The wildcard {trait} is a folder's name; this gives the trait's own.
TRAITS = {trait_folder(name): name for name in config["traits"]}


wildcard_constraints:
    trait="|".join(map(re.escape, TRAITS)),


include: "rules/qc.smk"
include: "rules/encode.smk"


rule all:
    default_target: True
    input:
        expand([WORK + "/study", WORK + "/strata.tsv"], trait=TRAITS),
