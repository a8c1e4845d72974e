"""Matching the samples of two files by ID."""

import numpy as np
import pandas as pd

from episieve.errors import InputError
from episieve.io.text import examples


def has_families(samples: pd.DataFrame) -> bool:
    """Whether FID says anything. Files without families fill it with 0, or with the IID."""
    return not ((samples["FID"] == samples["IID"]) | samples["FID"].isin(["0", ""])).all()


def sample_ids(samples: pd.DataFrame, source: str, families: bool) -> pd.Index:
    ids = pd.Index(samples["FID"] + " " + samples["IID"] if families else samples["IID"])
    if not ids.is_unique:
        remedy = "Give each sample one entry, with an ID of its own."
        if not families and has_families(samples):
            remedy = "Give both files the same FID and IID columns, or make each IID unique."
        raise InputError(f"{source} repeats sample IDs: {examples(ids[ids.duplicated()].unique())}. {remedy}")
    return ids


def match_samples(samples: pd.DataFrame, source: str, others: pd.DataFrame, other_source: str) -> np.ndarray:
    """The row of `others` for each row of `samples`, or -1."""
    families = has_families(samples) and has_families(others)
    if not has_families(samples):
        # PLINK names the samples of a VCF that it exports FID_IID.
        joined = others["FID"] + "_" + others["IID"]
        if joined.isin(samples["IID"]).any() and not others["IID"].isin(samples["IID"]).any():
            others = others.assign(IID=joined)
    ids, other_ids = sample_ids(samples, source, families), sample_ids(others, other_source, families)
    rows = other_ids.get_indexer(ids)
    if (rows < 0).all():
        raise InputError(
            f"No sample ID is in both {source} ({examples(ids)}) and {other_source} ({examples(other_ids)}). "
            "Spell them alike: IDs are compared as text, so letter case and leading zeros count."
        )
    return rows
