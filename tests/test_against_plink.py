"""The search against PLINK 1.9 on real genotypes."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from pandas_plink import read_plink

import episieve


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "step"), [("mice/mice", 100), ("hapmap3/hapmap3", 140), ("bitepi/DS", 1)])
def test_stat_agrees_with_boost(data, plink, tmp_path, name, step):
    bim, fam, bed = read_plink(str(data / name), verbose=False)
    rows = np.flatnonzero(bim["chrom"].astype(str).str.fullmatch(r"1?\d|2[012]"))[::step]
    calls = np.nan_to_num(bed[rows].compute(), nan=-1).astype(np.int8)
    status = fam["trait"].to_numpy(float)
    if len(set(status)) == 1:
        status = np.random.default_rng(1).integers(1, 3, len(fam))
    fam[["fid", "iid"]].assign(status=status.astype(int)).to_csv(
        tmp_path / "status", sep=" ", header=False, index=False
    )
    names = bim["snp"].to_numpy()[rows]
    (tmp_path / "snps").write_text("\n".join(names))
    options = "--allow-no-sex --pheno status --extract snps --fast-epistasis boost --epi1 1 --threads 1"
    subprocess.run(
        [plink, "--bfile", data / name, *options.split()], cwd=tmp_path, check=True, capture_output=True
    )

    hits = episieve.search(calls, status, top=10_000)
    hits = hits.assign(SNP1=names[hits["SNP1"]], SNP2=names[hits["SNP2"]])
    both = hits.merge(pd.read_csv(tmp_path / "plink.epi.cc", sep=r"\s+"), on=["SNP1", "SNP2"])
    assert len(both) > 0.9 * len(hits) > 3000
    excess = both["STAT_y"] - both["STAT_x"]
    # PLINK stops iterating early on sparse tables, which can only leave its statistic too high.
    assert excess.min() > -1e-4 and excess.max() < 0.3
    assert excess[(both["MIN_CELL"] >= 10) & (both["DF_x"] == 4)].abs().max() < 1e-3
