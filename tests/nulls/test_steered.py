"""The steered estimate: against real permutations, broken on purpose, and cut into shards."""

from dataclasses import replace

import numpy as np
import pytest

import episieve
from episieve.data.genotypes import Genotypes
from episieve.data.responses import Responses
from episieve.jit.compiled import compiled
from episieve.nulls.drawn import Drawn
from episieve.nulls.permutations import Shuffles
from episieve.nulls.steered import estimate, parts, splitting
from episieve.nulls.steered.sliced import merit_of, sliced
from episieve.paper.simulate import genetic_effect, simulate_genotypes, with_missing
from episieve.paper.trials import scan_of_calls
from episieve.pipeline.methods import CHEAP, choose_method
from episieve.pipeline.significance import curve_from, steer
from episieve.pipeline.steering import merge_parts, parts_for, search_parts
from episieve.scan.shards import shard_tiles
from episieve.stats.design import named_design
from episieve.stats.exact import MERIT, score_sets


def linked_scan(seed=1):
    rng = np.random.default_rng(seed)
    calls = simulate_genotypes(rng, np.repeat(rng.uniform(0.2, 0.5, 16), 5), 300, 5, 0.995)
    return scan_of_calls(calls, rng.normal(size=300), 2, "interaction")


def share_beating(curve, scan, permutations=8192):
    return np.mean(curve.p_values(scan.null_maxima(permutations, 99)) <= 0.05)


@pytest.fixture
def short_climbs(monkeypatch):
    monkeypatch.setattr(splitting, "FEWEST_SETS", 1e-2)
    monkeypatch.setattr(estimate, "ERROR_GOALS", ())


@pytest.fixture
def like_a_genome(monkeypatch, short_climbs):
    """Real searches that reach nowhere near the threshold, and no whole one."""
    monkeypatch.setattr(parts, "WHOLE_WORK", 0)
    monkeypatch.setattr(parts, "ISLAND_WORK", 0)
    monkeypatch.setattr(parts, "KEPT", 1000)


def test_real_permutations_beat_the_threshold_as_often_as_it_says():
    scan = linked_scan()
    curve = steer(scan, 1, 0.05)
    assert 0.035 <= share_beating(curve, scan) <= 0.058
    assert not curve.doubts and curve.error_at(0.05) < 0.1 and curve.p.min() < 1e-6
    threshold = curve.threshold(0.05)
    assert threshold.low < threshold.merit < threshold.high
    # Without its clusters it would be stricter by far.
    assert np.interp(threshold.merit, curve.merits, curve.steered_sets) > 0.075


@pytest.mark.slow
def test_particles_that_sink_are_caught_by_the_real_counts(monkeypatch, like_a_genome):
    scan = linked_scan()
    sound = steer(scan, 1, 0.05)
    walk = splitting.walk

    def sinking(design, slots, cells, tables, merits, level, state):
        walk(design, slots, cells, tables, merits, level, state)
        merits[:] = level + 0.8 * (merits - level)

    monkeypatch.setattr(splitting, "walk", sinking)
    broken = steer(scan, 1, 0.05)
    monkeypatch.setattr(estimate, "against_counts", lambda *counts: None)
    unchecked = steer(scan, 1, 0.05)
    assert not any("failed its check" in doubt for doubt in sound.doubts)
    assert "failed its check" in broken.doubts[0]
    assert share_beating(unchecked, scan) > 0.15 and share_beating(broken, scan) < 0.08


def test_clusters_counted_too_large_are_caught_by_the_whole_searches(monkeypatch, short_climbs):
    monkeypatch.setattr(splitting, "cluster_size", lambda *arguments: 12)
    scan = linked_scan()
    curve = steer(scan, 1, 0.05)
    assert "failed its check" in curve.doubts[0] and share_beating(curve, scan) < 0.058


def test_an_estimate_from_few_draws_says_so_and_is_strict(monkeypatch, like_a_genome):
    monkeypatch.setattr(splitting, "PARTICLES", 24)
    curve = steer(linked_scan(), 1, 0.05)
    assert any("Few draws" in doubt for doubt in curve.doubts) and (curve.p == curve.high).all()


def test_shards_and_threads_give_the_same_bytes(monkeypatch, short_climbs):
    monkeypatch.setattr(parts, "ISLAND_WORK", 4e6)
    monkeypatch.setattr(parts, "WHOLE_WORK", 3e7)
    scan = linked_scan()
    scan = replace(scan, null=Shuffles(scan.null.trait, np.arange(300) % 3))
    layout = parts_for(scan.space, scan.null, 1)
    shards = [replace(scan, tiles=shard_tiles(scan.space, 300, shard, 3)) for shard in range(3)]
    merged = merge_parts(layout, [search_parts(shard, layout, 1, k, 3) for k, shard in enumerate(shards)])
    whole, cut = steer(scan, 1, 0.05), curve_from(merged, replace(scan, threads=3), 1, 0.05)
    for name in ("merits", "p", "low", "maxima"):
        assert getattr(whole, name).tobytes() == getattr(cut, name).tobytes()
    assert steer(scan, 2, 0.05).p.tobytes() != whole.p.tobytes()


def test_without_a_testable_set_nothing_is_significant():
    curve = steer(scan_of_calls(np.zeros((4, 50), np.int8), np.arange(50.0), 2, "interaction"), 1, 0.05)
    assert curve.p_values(np.array([300.0])) == 1 and "no scores" in curve.doubts[0]


@compiled
def sliced_merit(planes, rows, trait, design):
    return merit_of(planes, rows, trait, design)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("order", "score"), [(2, "interaction"), (2, "additive"), (3, "interaction")])
def test_bit_planes_score_as_the_exact_scorer_does(binary, order, score):
    rng = np.random.default_rng(2)
    calls = simulate_genotypes(rng, np.full(600, 0.3), 333)
    calls[::3] = with_missing(rng, calls[::3], 0.03)
    calls[1::7] = 2 * (calls[1::7] > 0)
    genotypes = Genotypes.from_calls(calls)
    values, design = (
        rng.random(333) < 0.3 if binary else rng.exponential(size=333),
        named_design(order, score),
    )
    sets = np.array([rng.choice(600, order, replace=False) for _ in range(400)])
    trait = sliced(1.0 * values, binary, design)
    ours = [sliced_merit(genotypes.planes, rows, trait, design) for rows in sets]
    exact = score_sets(genotypes, Responses.of(values[None]), design, sets)[:, MERIT]
    np.testing.assert_allclose(ours, exact, atol=1e-8 if binary else 2e-3)


def test_the_python_call_reaches_far_below_any_permutations(short_climbs, monkeypatch):
    monkeypatch.setattr(splitting, "FEWEST_SETS", 1e-5)
    monkeypatch.setattr(estimate, "MOST_ERROR", 1)
    rng = np.random.default_rng(3)
    calls = simulate_genotypes(rng, np.full(12, 0.4), 400)
    values = genetic_effect(calls, [1, 5], 1) + rng.normal(size=400)
    hits = episieve.search(calls, values, significance="steered")
    assert (
        hits["P_PERM"][0] < 1e-5 and hits["P_PERM"].is_monotonic_increasing and hits["P_PERM"].iloc[-1] == 1
    )
    with pytest.warns(UserWarning, match="from permutations, since"):
        assert (
            episieve.search(calls, values > 0, score="k2", significance="steered")["P_PERM"].min() >= 1 / 1001
        )


@pytest.mark.parametrize(
    ("requested", "kind", "score", "work", "method", "reason"),
    [
        ("auto", "cases", "interaction", CHEAP, "permutations", None),
        ("auto", "cases", "interaction", CHEAP + 1, "steered", None),
        ("auto", "values", "additive", CHEAP / 2, "steered", None),
        ("permutations", "cases", "interaction", 1e18, "permutations", None),
        ("steered", "cases", "interaction", 1, "steered", None),
        ("auto", "cases", "mi", 1e18, "permutations", "the score mi"),
        ("steered", "drawn", "interaction", 1, "permutations", "drawn from its model"),
    ],
)
def test_the_method_follows_from_the_job(requested, kind, score, work, method, reason):
    values = np.arange(4.0)
    nulls = {
        "cases": Shuffles.of(values > 1),
        "values": Shuffles.of(values),
        "drawn": Drawn(values, values[None]),
    }
    chosen, why = choose_method(requested, nulls[kind], named_design(2, score), work)
    assert chosen == method and (reason in why if reason else why is None)
