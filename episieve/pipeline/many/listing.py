"""Reading every trait once, with one QC for those that have the same samples, and dealing them to batches."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from episieve.data.errors import InputError
from episieve.data.study import Phenotypes, Study
from episieve.genetics.filters import QualityControl, control_quality, for_another_trait
from episieve.genetics.inheritance import needs_sex
from episieve.io.phenotypes import (
    TableOptions,
    Tables,
    phenotypes_in,
    read_random_effect,
    read_sex,
    read_strata,
)
from episieve.io.qc_tables import write_qc_table
from episieve.io.store import save_ploidy, save_strata, save_summary, save_table, save_trait
from episieve.io.trait_columns import trait_columns
from episieve.pipeline.many.listed import Listed
from episieve.pipeline.task import digest
from episieve.pipeline.traits import Named, other_roles
from episieve.stats.adjustment import adjust

log = logging.getLogger(__name__)

MOST_TRAITS = 128  # in a batch
MOST_WORK = 5e14  # pairs x samples x traits in a batch: some hours on one core


@dataclass
class _Reader:
    """Leaves each trait and its QC in `folder`, for the batches."""

    study: Study
    reading: dict[str, Any]  # what the import counted and noted
    config: Mapping[str, Any]
    options: TableOptions
    folder: Path
    checked: dict[str, QualityControl] = field(default_factory=dict)
    cohorts: dict[str, int] = field(default_factory=dict)

    def _save_qc(self, stem: Path, result: QualityControl) -> None:
        samples, path = self.study.samples, self.config["phenotypes"]
        kept = np.flatnonzero(result.samples["KEPT"])
        groups = {
            name: read_random_effect(samples, kept, path, name, self.options)
            for name in self.config["random_effects"]
        }
        strata = read_strata(samples, kept, path, self.config["significance"]["strata"], self.options)
        write_qc_table(f"{stem}.snps.tsv", result.snps)
        write_qc_table(f"{stem}.samples.tsv", result.samples)
        save_table(f"{stem}.covariates.tsv", result.covariates)
        save_table(f"{stem}.groups.tsv", pd.DataFrame(groups, pd.RangeIndex(len(kept))))
        save_strata(f"{stem}.strata.tsv", strata)
        save_ploidy(f"{stem}.ploidy.npz", result.ploidy)

    def _qc(self, phenotypes: Phenotypes) -> tuple[int, QualityControl]:
        """A trait enters QC only by who has it and, for Hardy-Weinberg, by who is a control."""
        trait = phenotypes.trait
        key = digest(phenotypes.listed, np.isnan(trait.values), trait.binary and trait.values == 0)
        if key not in self.checked:
            result = control_quality(self.study, replace(phenotypes, notes=()), self.config["qc"])
            self._save_qc(self.folder / f"qc{len(self.checked)}", result)
            self.checked[key] = result
        return list(self.checked).index(key), for_another_trait(self.checked[key], phenotypes)

    def read(self, tables: Tables, name: str) -> Listed:
        config = self.config
        coding = config["trait_coding"].get(name)
        phenotypes = phenotypes_in(tables, self.study.samples, name, coding, config["covariates"])
        number, result = self._qc(phenotypes)
        adjust(result.trait, result.covariates, transform=config["transform"])  # refuses what it cannot fit
        snps, samples = result.snps["KEPT"].to_numpy(), result.samples["KEPT"].to_numpy()
        cohort = self.cohorts.setdefault(digest(snps, samples), len(self.cohorts))
        listed = Listed(name, "", number, cohort, 0, result.trait.binary, int(samples.sum()), int(snps.sum()))
        save_trait(self.folder / f"{listed.folder}.trait.tsv", result.trait)
        save_summary(self.folder / f"{listed.folder}.qc.json", result.summary_with(self.reading))
        return listed


def _dealt(traits: list[Listed]) -> list[Listed]:
    """With their batches, which are equal parts of a cohort.

    Two cohorts could share only a job's start, and a longer job leaves cores idle at the end of the run.
    """
    batch_of: dict[str, int] = {}
    batch = 0
    for cohort in sorted({trait.cohort for trait in traits if not trait.reason}):
        members = [trait for trait in traits if trait.cohort == cohort and not trait.reason]
        weight = max(1 / MOST_TRAITS, math.comb(members[0].n_snps, 2) * members[0].n_samples / MOST_WORK)
        n_parts = min(len(members), math.ceil(weight * len(members)))
        for part in np.array_split([trait.name for trait in members], n_parts):
            batch += 1
            batch_of |= dict.fromkeys(part.tolist(), batch)
    return [replace(trait, batch=batch_of.get(trait.name, 0)) for trait in traits]


def list_traits(
    study: Study, reading: dict[str, Any], named: Named, config: Mapping[str, Any], folder: Path
) -> list[Listed]:
    path = config["phenotypes"]
    options = TableOptions(config["covariate_table"], config["id_column"], config["missing_values"])
    names = named.names
    if named.every:
        names = trait_columns(path, study.samples, options.id_column, other_roles(config))
    if not names:
        raise InputError(f"`traits` is all, but every column of {path} is an ID or has another role.")
    if needs_sex(study.snps["CHR"], config["qc"]["exclude_chromosomes"]):
        study.samples["SEX"] = read_sex(study.samples, path, options)
    tables = Tables(study.samples, path, [*names, *config["covariates"]], options)
    reader = _Reader(study, reading, config, options, folder)
    traits = []
    for name in names:
        try:
            traits.append(reader.read(tables, name))
        except InputError as error:
            log.warning("The trait %r is left out. %s", name, error)
            traits.append(Listed(name, str(error)))
    if all(trait.reason for trait in traits):
        raise InputError(f"No trait can be analysed. For the first, {names[0]!r}: {traits[0].reason}")
    return _dealt(traits)
