"""What the mixed model, the steered estimate and many traits cost, on one core."""

import logging
import resource
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from math import comb, nan

import numpy as np
import pandas as pd

from episieve.data.genotypes import Genotypes, pack, row_blocks, words_for
from episieve.data.responses import standardise
from episieve.data.space import space_of
from episieve.data.study import Study, Trait
from episieve.kernels.device import choose_device
from episieve.nulls.fitting import Settings, fit_null
from episieve.nulls.permutations import Shuffles
from episieve.nulls.strata import permutation_strata
from episieve.paper.relatives import polygenic
from episieve.paper.setting import Setting
from episieve.paper.simulate import simulate_cases, simulate_genotypes
from episieve.paper.trials import ALPHA, background_of, modelled_scan, scan_of_calls
from episieve.paper.workloads import Workload, plink_rate
from episieve.paper.yeast import measured
from episieve.pipeline.significance import steer
from episieve.scan.each import best_of_each
from episieve.scan.engine import Scan
from episieve.stats.adjustment import adjust
from episieve.stats.design import named_design

log = logging.getLogger(__name__)

SIBLINGS = 4
TOP = 1000
SAMPLED = 8  # traits to each whose search is timed
# Cases have a standard normal liability above their trait's threshold, which lies between 0 and this.
THRESHOLDS = {"case/control": 1, "quantitative": None, "case/control, half cases": 0}


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _genotypes(n_snps: int, n_samples: int, calls: Callable[[int], np.ndarray]) -> Genotypes:
    """A block of SNPs at a time, so that the calls are never all in memory."""
    planes = np.empty((n_snps, 3, words_for(n_samples)), np.uint64)
    for rows in row_blocks(n_snps, n_samples):
        planes[rows] = pack(calls(len(planes[rows])))
    return Genotypes(planes, n_samples)


def _families(rng: np.random.Generator, n_snps: int, n_samples: int) -> Study:
    def calls(count: int) -> np.ndarray:
        frequencies = rng.uniform(0.05, 0.5, (count, 1, 1))
        parents = rng.random((4, count, n_samples // SIBLINGS, 1), np.float32) < frequencies
        first = rng.integers(2, size=(2, count, n_samples // SIBLINGS, SIBLINGS), dtype=bool)
        return np.where(first, parents[:2], parents[2:]).sum(axis=0, dtype=np.int8).reshape(count, -1)

    snps = pd.DataFrame({"CHR": (np.arange(n_snps) * 20 // n_snps).astype(str), "POS": np.arange(n_snps)})
    return Study(_genotypes(n_snps, n_samples, calls), snps, pd.DataFrame(index=range(n_samples)))


def fit_cost(n_samples: int, n_snps: int, seed: int) -> dict[str, object]:
    """For families of four siblings and a polygenic trait of h² 0.5."""
    rng = np.random.default_rng(seed)
    background = background_of(_families(rng, n_snps, n_samples))
    trait = Trait("simulated", polygenic(0.5)(rng, background)[0], False)
    tracemalloc.start()
    began = time.perf_counter()
    fitted = fit_null(trait, adjust(trait), background, Settings())
    seconds = time.perf_counter() - began
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    cost = {"SECONDS": seconds, "GB_BEYOND_GENOTYPES": peak / 1e9}
    return {
        "SAMPLES": n_samples,
        "SNPS": n_snps,
        "MIXED": fitted.mixed,
        "HERITABILITY": fitted.shares[0],
    } | cost


def model_cost(setting: Setting) -> pd.DataFrame:
    shapes = [(5000, 50_000), (25_000, 2500), (25_000, 5000), (100_000, 2500), (100_000, 50_000)]
    return pd.DataFrame(
        [fit_cost(*shape, setting.seed) for shape in ([(400, 400)] if setting.quick else shapes)]
    )


def _fastlmm_rate(study: Study, values: np.ndarray, n_snps: int) -> float:
    """Of its tests alone: the time of a run with one pair, which is all fitting, is taken off."""
    if not find_spec("fastlmm"):
        log.warning("fastlmm is not installed, so the comparison with it is left empty.")
        return nan
    from fastlmm.association import epistasis
    from pysnptools.snpreader import SnpData

    names = np.array([[str(k)] * 2 for k in range(len(values))])
    calls = study.genotypes.calls(slice(None)).T.astype(float)
    places = np.column_stack([study.snps["CHR"].astype(float), study.snps["POS"], study.snps["POS"]])
    snps = SnpData(names, study.snps["SNP"].to_numpy(str), calls, places)
    trait = {"header": ["trait"], "vals": values, "iid": names}

    def run(count: int) -> float:
        listed = snps.sid[:: len(snps.sid) // count][:count]
        return _seconds(
            lambda: epistasis(snps, trait, snps, sid_list_0=listed, sid_list_1=listed, count_A1=False)
        )

    fitting = run(2)
    return (comb(n_snps, 2) - 1) * len(values) / max(run(n_snps) - fitting, 1e-3) / 1e9


def mixed_speed(setting: Setting) -> pd.DataFrame:
    """All pairs of the yeast cross with the fit included, beside the pairs of fewer SNPs in FaST-LMM."""
    study, values = measured(setting, "IndolaceticAcid")

    few = replace(study, genotypes=Genotypes(study.genotypes.planes[:20], len(values)), snps=study.snps[:20])
    modelled_scan(background_of(few), values, Settings("never")).best_sets(10)  # compiles
    seconds = _seconds(lambda: modelled_scan(background_of(study), values, Settings()).best_sets(TOP))
    rate = comb(study.genotypes.n_snps, 2) * len(values) / seconds / 1e9
    peer = _fastlmm_rate(study, values, setting.size(150, 10))
    row = {"WORKLOAD": "yeast pairs", "SECONDS": seconds, "RATE": rate, "PEER": "FaST-LMM", "PEER_RATE": peer}
    return pd.DataFrame([row | {"RATIO": rate / peer}])


def steered_cost(setting: Setting) -> pd.DataFrame:
    """PLINK's time is from its rate on 6,000 SNPs of as many samples."""
    rng = np.random.default_rng(setting.seed)
    n_snps, n_samples = setting.size(100_000, 30), setting.size(10_000, 300)
    genotypes = _genotypes(
        n_snps, n_samples, lambda count: simulate_genotypes(rng, rng.uniform(0.05, 0.5, count), n_samples)
    )
    covariates = pd.DataFrame({"age": rng.normal(size=n_samples), "sex": rng.integers(2, size=n_samples)})
    status = simulate_cases(rng, 0.5 * covariates.sum(axis=1).to_numpy())
    strata = permutation_strata(adjust(Trait("simulated", status, True), covariates))
    null = Shuffles.of(standardise(status, True))

    def scan_of(snps: np.ndarray | None) -> Scan:
        space = space_of(genotypes, 2, snps)
        return Scan(
            genotypes, null, named_design(2, "interaction"), space, [space.whole], choose_device("cpu")
        )

    steer(scan_of(np.arange(20)), setting.seed, ALPHA)  # compiles
    scan = scan_of(None)
    search = _seconds(lambda: scan.best_sets(TOP))
    rows = []
    for name, shuffles in ("no covariates", null), ("two covariates", replace(null, strata=strata)):
        began = time.perf_counter()
        curve = steer(replace(scan, null=shuffles), setting.seed, ALPHA)
        both = search + time.perf_counter() - began
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        costs = {
            "SEARCH_SECONDS": search,
            "BOTH_SECONDS": both,
            "TIMES_SEARCH": both / search,
            "PEAK_GB": peak,
        }
        rows.append({"WORKLOAD": name} | costs | {"STANDARD_ERROR": curve.error_at(ALPHA)})
    plink = scan.n_sets * n_samples / 1e9 / plink_rate(Workload(setting.seed, min(n_snps, 6000), n_samples))
    return pd.DataFrame(rows).assign(PLINK_SECONDS=plink, RATIO=lambda table: plink / table["BOTH_SECONDS"])


def _sweep_among_searches(scan: Scan, traits: np.ndarray) -> tuple[float, float]:
    """The seconds of a sweep of all traits, and of searching every SAMPLED-th one.

    A shared machine's speed drifts, so the sweep pauses at even intervals for one of the searches.
    """
    searches = [partial(replace(scan, null=Shuffles.of(trait)).best_sets, TOP) for trait in traits[::SAMPLED]]
    timed: list[float] = []
    swept = 0

    def search_when_due(tests: int) -> None:
        nonlocal swept
        swept += tests
        due = swept // (SAMPLED * scan.n_sets)
        timed.extend(map(_seconds, searches[len(timed) : due]))

    both = _seconds(partial(best_of_each, replace(scan, progress=search_when_due), traits, TOP))
    return both - sum(timed), sum(timed)


def many_traits(setting: Setting) -> pd.DataFrame:
    """One sweep of many traits beside a search of each, of which one in SAMPLED is timed."""
    rng = np.random.default_rng(setting.seed)
    n_snps, n_samples, n_traits = setting.size(8000, 30), setting.size(4096, 200), setting.size(256, 8)
    calls = simulate_genotypes(rng, rng.uniform(0.05, 0.5, n_snps), n_samples)
    rows = []
    for kind, highest in THRESHOLDS.items():
        binary = highest is not None
        noise = rng.normal(size=(n_traits, n_samples))
        values = noise if highest is None else 1.0 * (noise > rng.uniform(0, highest, (n_traits, 1)))
        traits = np.array([standardise(trait, binary) for trait in values])
        scan = scan_of_calls(calls, values[0], 2, "interaction")
        corner = next(scan.space.whole.split((100, 100)))
        best_of_each(replace(scan, tiles=[corner]), traits, 10)  # compiles the kernel that the whole takes
        scan.best_sets(TOP)
        together, sampled = _sweep_among_searches(scan, traits)
        alone = SAMPLED * sampled
        rows.append(
            {"WORKLOAD": kind, "TRAITS": n_traits, "SWEEP_SECONDS": together, "SEARCHES_SECONDS": alone}
        )
    return pd.DataFrame(rows).assign(RATIO=lambda table: table["SEARCHES_SECONDS"] / table["SWEEP_SECONDS"])
