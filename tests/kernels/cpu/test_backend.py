"""The back end at fixed cutoffs, where a bound that is too low cannot hide behind a slow start."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from episieve.data.responses import Responses, standardise
from episieve.jit.compiled import CPU_FEATURES
from episieve.jit.simd import VECTOR_BITS
from episieve.kernels.cpu import backend, members
from episieve.kernels.cpu.backend import CpuBackend
from episieve.kernels.cpu.refine import SIZES, WORK_ROWS, _degrees_of_freedom
from episieve.paper.simulate import simulate_genotypes, with_missing
from episieve.stats.design import named_design
from tests.cases import ALL_SEARCHES, KINDS, SEARCHES, all_merits, awkward_study, merits_of, unlike_responses
from tests.kernels.cpu.nominating import nominated


def check_at_every_level(kind, order, score, binary, vector_bits=VECTOR_BITS):
    # With fewer samples, no quadruple of these kinds has an interaction to test.
    enough = {"heavy missing": 3001, "rare": 30_001, "few samples": 151} if order == 4 else {}
    calls, trait = awkward_study(kind, {2: 37, 3: 13, 4: 9}[order], binary, 1, enough.get(kind))
    sets, merits = all_merits(calls, trait, order, score)
    floors = np.quantile(merits[np.isfinite(merits)], [0, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99, 1], method="lower")
    opener = partial(CpuBackend, vector_bits=vector_bits)
    swept = nominated(calls, [trait] * len(floors), order, score, binary, floors, opener)
    for lane, floor in enumerate(floors):
        alone = nominated(calls, [trait], order, score, binary, [floor], opener)
        for snps in sets[merits >= floor]:
            assert (*snps, 0) in alone and (*snps, lane) in swept


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("order", "score", "binary"), ALL_SEARCHES)
def test_every_set_that_reaches_a_cutoff_is_nominated(order, score, binary, kind):
    check_at_every_level(kind, order, score, binary)


@pytest.mark.parametrize("vector_bits", [128, 256, 512])
def test_every_vector_width_gives_the_same(vector_bits):
    if vector_bits > VECTOR_BITS == 128:
        pytest.skip("this CPU is slow to compile wide vectors")
    check_at_every_level("missing", 2, "interaction", True, vector_bits)


@pytest.mark.parametrize(("order", "score", "binary"), ALL_SEARCHES)
def test_few_other_sets_are_nominated(order, score, binary):
    calls, trait = awkward_study("missing", {2: 100, 3: 30, 4: 16}[order], binary, n_samples=2000)
    _, merits = all_merits(calls, trait, order, score)
    assert (
        10 <= len(nominated(calls, [trait], order, score, binary, [np.sort(merits)[-10]])) < len(merits) / 20
    )


@pytest.mark.parametrize(("order", "score", "binary"), SEARCHES)
def test_counts_are_right_for_half_a_million_samples(order, score, binary):
    calls, trait = awkward_study("missing", 14 if order == 2 else 9, binary, n_samples=500_003)
    sets, merits = all_merits(calls, trait, order, score)
    floor = np.sort(merits)[-8]
    best = {(*snps, 0) for snps in sets[merits >= floor]}
    assert best <= nominated(calls, [trait], order, score, binary, [floor])
    if score == "interaction":  # the check can fail: the counts of another trait lose some of these sets
        assert not best <= nominated(calls, [np.roll(trait, 1)], order, score, binary, [floor])


@pytest.mark.parametrize("kind", ["plain", "missing"])
@pytest.mark.parametrize(("order", "score", "binary"), ALL_SEARCHES)
def test_each_row_of_a_sweep_has_its_own_constants(order, score, binary, kind):
    calls, trait = awkward_study(kind, 25 if order == 2 else 10, binary)
    responses = unlike_responses(24, len(trait), binary)
    sets, merits = merits_of(calls, responses, order, score)
    floors = np.sort(merits, axis=1)[:, -3]
    found = nominated(calls, responses, order, score, binary, floors)
    best = {(*sets[k], row) for row, k in zip(*np.nonzero(merits >= floors[:, None]), strict=True)}
    assert best <= found and len(found) < merits.size / 2


def check_the_best_are_found_among_few(calls, trait, order, binary, sweep):
    """With the SNPs in input order. Wrong counts would lose good sets, or pass many others."""
    rows = Responses.of(np.array([standardise(np.roll(trait, k), binary) for k in range(1 + 2 * sweep)]))
    sets, merits = merits_of(calls, rows, order, "interaction")
    floors = np.sort(merits, axis=1)[:, -20]
    found = nominated(calls, rows, order, "interaction", binary, floors, as_given=True)
    best = {(*sets[k], row) for row, k in zip(*np.nonzero(merits >= floors[:, None]), strict=True)}
    assert best <= found and len(found) < merits.size / 3


@pytest.mark.parametrize("sweep", [False, True])
@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("missing", [0, 0.002])
@pytest.mark.parametrize(
    ("order", "n_snps", "n_samples"), [(2, 290, 700), (2, 150, 9001), (3, 36, 700), (3, 24, 9001)]
)
def test_counts_are_carried_over_between_snps_in_ld(
    monkeypatch, order, n_snps, n_samples, missing, binary, sweep
):
    rng, shares = np.random.default_rng(5), []
    calls = simulate_genotypes(rng, np.repeat(rng.uniform(0.3, 0.5, 50), 6)[:n_snps], n_samples, 6, 0.995)
    trait = rng.integers(0, 2, n_samples) if binary else rng.normal(size=n_samples)

    def list_members(*arguments):
        listed = members.list_members(*arguments)
        shares.append((listed.sources >= 0).mean())
        return listed

    monkeypatch.setattr(backend, "list_members", list_members)
    check_the_best_are_found_among_few(with_missing(rng, calls, missing), trait, order, binary, sweep)
    assert max(shares) > 0.25


@pytest.mark.parametrize("sweep", [False, True])
@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("recoded", [[0, 2, 2, -1], [0, 1, 1, -1]], ids=["inbred", "backcross"])
def test_snps_with_two_genotypes(recoded, binary, sweep):
    calls, trait = awkward_study("missing", 24, binary, n_samples=1000)
    check_the_best_are_found_among_few(np.array(recoded)[calls], trait, 3, binary, sweep)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("snp", [0, 280])
def test_a_panel_with_missing_calls_beside_one_without(snp, binary):
    calls, trait = awkward_study("plain", 300, binary, n_samples=600)
    calls[snp] = (trait > trait.mean()) ^ (calls[1] > 0)  # so that its sets are among the best
    calls[snp, :300] = -1
    check_the_best_are_found_among_few(calls, trait, 2, binary, False)


@pytest.mark.parametrize("sweep", [False, True])
@pytest.mark.parametrize("n_samples", [2**15 - 1, 2**15, 2**15 + 3000])
def test_counts_at_the_limit_of_16_bits(n_samples, sweep):
    rng = np.random.default_rng(6)
    calls = simulate_genotypes(rng, np.full(60, 0.02), n_samples)
    check_the_best_are_found_among_few(calls, rng.random(n_samples) < 0.4, 2, True, sweep)


def test_a_value_whose_weight_is_beyond_16_bits():
    calls, trait = awkward_study("plain", 30, False, n_samples=100_000)
    trait[7] = 2000
    sets, merits = all_merits(calls, trait, 2, "interaction")
    floor = np.sort(merits)[-10]
    found = nominated(calls, [trait], 2, "interaction", False, [floor])
    assert {(*snps, 0) for snps in sets[merits >= floor]} <= found and len(found) < len(sets) / 2


@pytest.mark.parametrize("order", [2, 3, 4])
def test_the_degrees_of_freedom_are_those_of_the_occupied_cells(order):
    design, rng = named_design(order, "interaction"), np.random.default_rng(order)
    for share in np.linspace(0.05, 1, 100):
        work = np.zeros((WORK_ROWS, design.cells))
        work[SIZES] = occupied = rng.random(design.cells) < share**0.3
        expected = occupied.sum() - np.linalg.matrix_rank(design.smaller * occupied[:, None])
        assert _degrees_of_freedom.py_func(work, design.contrasts) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "features", ["", "+avx2,+bmi,+popcnt,+fma", "+avx2,+bmi,+popcnt,+fma,+avx512f,+avx512bw,+avx512vl"]
)
def test_the_builds_for_older_cpus_give_the_same_tables(features):
    if not set(filter(None, features.split(","))) <= set(CPU_FEATURES.split(",")):
        pytest.skip("this CPU cannot run that build")
    program = """
import episieve
from tests.cases import awkward_study
studies = ("missing", 600, 2, True), ("plain", 300, 2, False), ("rare", 40, 3, True), ("plain", 12, 4, False)
for kind, n_snps, order, binary in studies:
    study = awkward_study(kind, n_snps, binary, n_samples=4500)
    print(episieve.search(*study, order, top=50, permutations=20).to_csv())
"""
    tables = [
        subprocess.run(
            [sys.executable, "-c", program], env=os.environ | cpu, capture_output=True, check=True
        ).stdout
        for cpu in ({}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features})
    ]
    assert tables[0] == tables[1]
