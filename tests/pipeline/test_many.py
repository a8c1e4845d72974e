import numpy as np
import pandas as pd
import pytest

from episieve.data.genotypes import Genotypes
from episieve.data.responses import standardise
from episieve.data.space import space_of
from episieve.io.store import save_summary
from episieve.nulls.permutations import Shuffles
from episieve.pipeline.many.listed import Listed
from episieve.pipeline.many.listing import _dealt
from episieve.pipeline.many.shared_null import lenders
from episieve.pipeline.many.study_tables import TAIL, study_tables
from episieve.pipeline.searches import Permuted
from episieve.pipeline.task import Task
from episieve.stats.adjustment import rank_normal
from episieve.stats.design import named_design

N = 600


def searches(nulls, permutations):
    space = space_of(
        Genotypes.from_calls(np.random.default_rng(0).integers(3, size=(9, N), dtype=np.int8)), 2
    )
    tasks = [Task("", null.trait, named_design(2, "interaction"), space, "") for null in nulls]
    return [Permuted(task, permutations, 1, null) for task, null in zip(tasks, nulls, strict=True)]


def test_only_plain_shuffles_of_like_values_share_a_null():
    rng = np.random.default_rng(1)
    ranked = [standardise(rank_normal(rng.normal(size=N).round(digits)), False) for digits in (9, 2, 9, 9)]
    nulls = [
        Shuffles.of(ranked[0]),
        Shuffles.of(standardise(rng.exponential(size=N), False)),
        Shuffles.of(ranked[1]),
        Shuffles.of(ranked[2], np.arange(N) % 2),
        Shuffles(ranked[3], np.zeros(N, int), ranked[0]),
        Shuffles.of(standardise(rank_normal(rng.poisson(2, N)), False)),
        *(Shuffles.of(rng.permutation(N) < cases) for cases in (100, 101, 100)),
    ]
    assert lenders(searches(nulls, 10**9)) == [0, 1, 0, 3, 4, 5, 6, 7, 6]
    assert lenders(searches(nulls, 1000)) == list(range(9))


def finished(results, name, rows):
    found = {"decided_by": "P_PERM", "method": "permutations", "permutations": 99, "threshold": 7.0}
    summary = {"kind": "quantitative", "samples": 9, "null_model": {"mixed": False, "heritability": None}}
    save_summary(results / name / "summary.json", summary | {"pairs": found | {"significant_loci": 1}})
    table = pd.DataFrame(rows, columns=["SNP1", "LOG10P", "P_PERM", "LOCUS"])
    table.to_csv(results / name / "pairs.tsv", sep="\t", index=False)
    return Listed(name)


def test_p_study_allows_for_the_traits_and_takes_the_tail_only_below_the_permutations(tmp_path):
    traits = [
        finished(
            tmp_path, "a", [("007", 9, 0.01, 1), ("b", 8, 0.02, 1), ("c", 7.5, 0.04, 2), ("d", 6, 0.3, 3)]
        ),
        finished(tmp_path, "b", [("'=x", 12, 0.01, 1), ("e", 7.6, 0.03, 2)]),
        Listed("c", "It is\nflat."),
    ]
    (tmp_path / "b/work/pairs").mkdir(parents=True)
    (tmp_path / "b/work/pairs" / TAIL).write_text("LOG10P\tP_PERM\n7\t0.02\n11\t1e-6\n13\t1e-8\n")
    table, hits = study_tables(traits, ["pairs"], tmp_path, 0.05)
    assert hits["SNP1"].tolist() == ["=x", "007", "e", "c"]
    assert hits["P_STUDY"].tolist() == pytest.approx([2e-6, 0.02, 0.06, 0.08])
    assert table["REASON"].fillna("").tolist() == ["", "", "It is flat."]


@pytest.mark.parametrize(
    ("cohorts", "sizes"), [(range(20), [1] * 20), ([0] * 200, [100, 100]), ([0] * 50 + [1, 2], [50, 1, 1])]
)
def test_only_traits_with_the_same_samples_make_long_batches(cohorts, sizes):
    traits = [Listed(f"t{k}", cohort=cohort, n_samples=4000, n_snps=3000) for k, cohort in enumerate(cohorts)]
    assert np.bincount([trait.batch for trait in _dealt(traits)])[1:].tolist() == sizes
