"""A study and a trait, as the steps of the workflow hand them to one another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from episieve.genotypes import Genotypes


@dataclass(frozen=True)
class Study:
    """Genotypes with their labels. Both tables are in input order, with a default index.

    `snps` has SNP, CHR (text), POS, EFFECT_ALLELE (the one that the planes count) and OTHER_ALLELE.
    An encoded study, which is what is left for one trait after QC, counts the minor allele and adds MAF
    and ROW, the SNP's row in the imported study. `samples` has FID and IID (text), and ROW likewise.
    """

    genotypes: Genotypes
    snps: pd.DataFrame
    samples: pd.DataFrame


@dataclass(frozen=True)
class Trait:
    """One value per sample of a study: 1 for a case and 0 for a control if `binary`, NaN if missing."""

    name: str
    values: np.ndarray
    binary: bool
