"""The example study, and what changing a setting redoes."""

import json
import re
import shutil

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def example(tmp_path_factory, run_workflow):
    folder = tmp_path_factory.mktemp("example")
    run_workflow(folder, {})
    return folder


def table(folder, name):
    return pd.read_csv(folder / "results" / "phenotype" / name, sep="\t")


@pytest.mark.parametrize(
    ("sets", "planted"), [("pairs", "pair_a pair_b"), ("triples", "triple_a triple_b triple_c")]
)
def test_the_planted_sets_come_first_and_are_significant(example, sets, planted):
    best = table(example, f"{sets}.tsv").iloc[0]
    assert " ".join(best.filter(regex=r"^SNP\d$")) == planted
    assert best["P_PERM"] < 0.05


def test_the_report_says_that_the_study_is_simulated(example):
    assert "on a simulated example study" in (example / "results/phenotype/report.html").read_text("utf-8")


def test_the_columns_come_in_the_documented_order(example):
    assert " ".join(table(example, "pairs.tsv")).startswith(
        "SNP1 CHR1 POS1 SNP2 CHR2 POS2 EFFECT_ALLELE1 OTHER_ALLELE1 MAF1 EFFECT_ALLELE2 OTHER_ALLELE2 MAF2 "
        "N MIN_CELL STAT DF P LOG10P P_BONFERRONI P_PERM K2 MI BETA_INT SE_INT P_ADJUSTED P_CONDITIONAL "
        "LOCUS FLAGS"
    )


def test_p_perm_and_the_summary_follow_from_the_stored_null(example):
    hits, null = table(example, "pairs.tsv"), table(example, "pairs.null.tsv")["LOG10P"]
    summary = json.loads((example / "results/phenotype/summary.json").read_text())["pairs"]
    expected = [(1 + (null >= log10p - 1e-4).sum()) / 1001 for log10p in hits["LOG10P"][:50]]
    assert hits["P_PERM"][:50].tolist() == pytest.approx(expected, abs=1.1e-3)
    assert summary["significant_sets"] == (hits["LOG10P"] > summary["threshold"]).sum()
    assert summary["threshold_interval"][0] < summary["threshold"] < summary["threshold_interval"][1]
    assert summary["sets"] / 3 < summary["effective_tests"] < summary["sets"] * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "searched"),
    [
        ({"significance": {"permutations": 1010}}, {"permuted"}),
        ({"significance": {"alpha": 0.1}}, set()),
        ({"search": {"top": 1010}}, {"observed"}),
    ],
)
def test_a_changed_setting_redoes_only_what_it_affects(example, run_workflow, tmp_path, change, searched):
    folder = shutil.copytree(example, tmp_path / "copy")
    change["search"] = change.get("search", {}) | {"orders": [2]}
    printed = run_workflow(folder, change, "results/phenotype/pairs.tsv").stdout
    rules = set(re.findall(r"\(Rule: (\w+)\)", printed))
    assert "hits" in rules and not rules & {"import_genotypes", "qc", "encode", "adjust", "define_search"}
    assert set(re.findall(r"output: \S+/(observed|permuted)/\d+-of-", printed)) == searched
    assert table(folder, "pairs.tsv")["STAT"][:1000].equals(table(example, "pairs.tsv")["STAT"])


def test_plan_prints_the_size_and_searches_nothing(example, run_workflow):
    printed = run_workflow(example, {}, "plan").stdout
    assert re.search(
        r"triples, 1,000 permutations: [\d,]+ sets .* on one (core|GPU); 1 shard of [\d.]+ GB", printed
    )
    assert "search_shard" not in printed
