"""The sweep with partners in the lanes, at fixed cutoffs and against exact merits of every pair."""

import tracemalloc
from functools import partial

import numpy as np
import pytest

from episieve.data.genotypes import Genotypes
from episieve.data.responses import Responses
from episieve.data.space import space_of
from episieve.data.tiles import Tile
from episieve.jit.simd import VECTOR_BITS
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu import tiling
from episieve.kernels.cpu.draining import QUOTA
from episieve.kernels.cpu.members import resembles_previous
from episieve.kernels.cpu.partners import backend
from episieve.kernels.cpu.partners.backend import PartnersBackend
from episieve.paper.simulate import simulate_genotypes, with_missing
from episieve.stats.design import named_design
from tests.cases import KINDS, SEARCHES, all_merits, awkward_study, merits_of, unlike_responses
from tests.kernels.cpu.nominating import nominated, varied_neighbours

PAIRS = [(score, binary) for order, score, binary in SEARCHES if order == 2]
EITHER_KIND = pytest.mark.parametrize("binary", [True, False])


def check_the_best_are_found_among_few(calls, responses, score="interaction", opener=PartnersBackend):
    """With the SNPs in input order. Wrong counts would lose good pairs, or pass many others."""
    sets, merits = merits_of(calls, responses, 2, score)
    floors = np.sort(merits, axis=1)[:, -max(5, len(sets) // 100)]
    found = nominated(calls, responses, 2, score, responses.binary, floors, opener, as_given=True)
    best = {(*sets[k], row) for row, k in zip(*np.nonzero(merits >= floors[:, None]), strict=True)}
    assert best <= found and len(found) < merits.size / 4


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("score", "binary"), PAIRS)
def test_every_pair_that_reaches_a_cutoff_is_nominated(score, binary, kind):
    calls, trait = awkward_study(kind, 37, binary, 1)
    sets, merits = all_merits(calls, trait, 2, score)
    floors = np.quantile(merits[np.isfinite(merits)], [0, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99, 1], method="lower")
    found = nominated(calls, [trait] * len(floors), 2, score, binary, floors, PartnersBackend)
    for row, floor in enumerate(floors):
        assert {(*snps, row) for snps in sets[merits >= floor]} <= found


@pytest.mark.parametrize("kind", ["plain", "missing"])
@pytest.mark.parametrize(("score", "binary"), PAIRS)
def test_unlike_responses_over_several_turns(score, binary, kind):
    calls, trait = awkward_study(kind, 25, binary, n_samples=700)
    n_responses = backend.TURN_RESPONSES + 35
    check_the_best_are_found_among_few(calls, unlike_responses(n_responses, len(trait), binary), score)


@EITHER_KIND
@pytest.mark.parametrize("missing", [0, 0.002])
@pytest.mark.parametrize(("n_snps", "n_samples"), [(540, 300), (60, 9001)])
def test_counts_are_carried_over_between_snps_in_ld(monkeypatch, n_snps, n_samples, missing, binary):
    monkeypatch.setattr(backend, "MOST_PANELS", 2)
    rng = np.random.default_rng(5)
    calls = simulate_genotypes(rng, np.repeat(rng.uniform(0.3, 0.5, n_snps // 6), 6), n_samples, 6, 0.995)
    calls = with_missing(rng, calls, missing)
    planes = Genotypes.from_calls(calls).planes
    assert resembles_previous(planes, np.arange(n_snps), 1)[:, 0].mean() > 0.1
    check_the_best_are_found_among_few(calls, unlike_responses(3, n_samples, binary))


@EITHER_KIND
@pytest.mark.parametrize("missing", [0, 0.15])
def test_carriers_are_shared_between_pivots_over_blocks_and_stretches(missing, binary):
    calls = varied_neighbours(np.random.default_rng(8), 60, 20_011, missing)
    check_the_best_are_found_among_few(calls, unlike_responses(35, 20_011, binary))


@EITHER_KIND
@pytest.mark.parametrize("kind", ["plain", "missing"])
@pytest.mark.parametrize("recoded", [[0, 2, 2, -1], [0, 1, 1, -1]], ids=["inbred", "backcross"])
def test_snps_with_two_genotypes(recoded, kind, binary):
    calls, _ = awkward_study(kind, 40, binary, n_samples=1000)
    check_the_best_are_found_among_few(np.array(recoded)[calls], unlike_responses(5, 1000, binary))


@EITHER_KIND
def test_a_tile_goes_on_rightly_after_each_batch_of_candidates(binary):
    calls = varied_neighbours(np.random.default_rng(9), 100, 1500, 0)
    responses = unlike_responses(64, 1500, binary)
    sets, merits = merits_of(calls, responses, 2, "interaction")
    floors = np.quantile(merits, 0.7, axis=1, method="lower")
    found = nominated(calls, responses, 2, "interaction", binary, floors, PartnersBackend, as_given=True)
    best = {(*sets[k], row) for row, k in zip(*np.nonzero(merits >= floors[:, None]), strict=True)}
    assert len(best) > 3 * QUOTA
    assert best <= found and len(found) < 2 * len(best)


@EITHER_KIND
@pytest.mark.parametrize("snp", [0, 280])
def test_a_tile_with_missing_calls_beside_one_without(monkeypatch, snp, binary):
    monkeypatch.setattr(backend, "MOST_PANELS", 1)
    calls, _ = awkward_study("plain", 300, binary, n_samples=600)
    calls[snp, :300] = -1
    check_the_best_are_found_among_few(calls, unlike_responses(2, 600, binary))


@EITHER_KIND
@pytest.mark.parametrize("n_samples", [4096, 4097, 2**15 - 1, 2**15, 300_003])
def test_samples_at_the_limits_of_a_chunk_and_of_16_bits(n_samples, binary):
    rng = np.random.default_rng(6)
    calls = simulate_genotypes(rng, np.linspace(0.02, 0.5, 20), n_samples)
    check_the_best_are_found_among_few(calls, unlike_responses(3, n_samples, binary))


def test_values_that_fill_16_bits_or_need_more_digits():
    calls, _ = awkward_study("missing", 30, False, n_samples=100_000)
    values = np.random.default_rng(7).normal(size=(4, 100_000))
    values[0, 7] = 2000
    values[1, :2000] += 15  # of one sign, sample after sample
    values[2, ::500] -= 40
    values[3] = np.sort(values[3])
    check_the_best_are_found_among_few(calls, Responses.of(values - values.mean(axis=1, keepdims=True)))


@EITHER_KIND
@pytest.mark.parametrize("vector_bits", [128, 256, 512])
def test_every_vector_width_gives_the_same(vector_bits, binary):
    if vector_bits > VECTOR_BITS == 128:
        pytest.skip("this CPU is slow to compile wide vectors")
    calls, _ = awkward_study("missing", 45, binary, n_samples=700)
    opener = partial(PartnersBackend, vector_bits=vector_bits)
    check_the_best_are_found_among_few(calls, unlike_responses(5, 700, binary), opener=opener)


@EITHER_KIND
def test_a_thread_keeps_to_the_budget(binary, monkeypatch):
    budget = 30e6
    monkeypatch.setattr(tiling, "TILE_BYTES", budget)
    rng = np.random.default_rng(0)
    genotypes = Genotypes.from_calls(
        with_missing(rng, simulate_genotypes(rng, np.full(2100, 0.4), 9000), 0.01)
    )
    responses, design = unlike_responses(130, 9000, binary), named_design(2, "interaction")
    problem = KernelInput.of(genotypes, space_of(genotypes, 2), design, responses, np.full(130, 300.0))
    list(PartnersBackend(problem).nominate(Tile((range(2), range(2)))))  # compiles

    opened = PartnersBackend(problem)
    tracemalloc.start()
    list(opened.nominate(Tile((range(4), range(4, 4 + opened.sides[1])))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert budget / 10 < peak < backend.thread_bytes(9000) < 1.1 * budget
