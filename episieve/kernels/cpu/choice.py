"""Which of the CPU's kernels takes some responses. The numbers are models, fitted to timings with AVX2."""

from episieve.data.responses import Responses
from episieve.data.space import Space
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.backend import CpuBackend
from episieve.kernels.cpu.partners.backend import PartnersBackend, thread_bytes
from episieve.kernels.cpu.variant import SWEEP_LANES

LEAST_PARTNERS = 64  # with fewer, most lanes of `PartnersBackend` would be empty
# In larger studies values are rounded so finely that most need two lookups, which then save nothing.
MOST_VALUES = 2**17
# `PartnersBackend` takes as long for so many case/control responses as `CpuBackend` for SWEEP_LANES,
EVEN_RESPONSES = 930
# and its lists of a pivot's cases cost as much as so many more partners.
LISTING_PARTNERS = 350

# However few its responses, a sweep takes as long as this many searches, by whether they are case/control.
SWEEP_SEARCHES = {True: 160, False: 12}
PARTNER_SEARCHES = {True: 3, False: 8}
SEARCH_OVERHEAD = 1e9  # setting up a search, in sets x samples


def counts_partners(order: int, partners: float, responses: Responses) -> bool:
    """Whether these responses go to `PartnersBackend`."""
    if order != 2 or len(responses) == 1 or partners < LEAST_PARTNERS:
        return False
    if not responses.binary:
        return responses.values.shape[1] <= MOST_VALUES
    if len(responses) >= SWEEP_LANES:  # `CpuBackend` is then little slower, and needs no level-3 cache
        return False
    return len(responses) * (1 + LISTING_PARTNERS / partners) < EVEN_RESPONSES


def open_cpu(problem: KernelInput) -> CpuBackend | PartnersBackend:
    if counts_partners(problem.design.order, problem.partners, problem.responses):
        return PartnersBackend(problem)
    return CpuBackend(problem)


def most_thread_bytes(problem: KernelInput) -> float:
    """For a search, or for a sweep of any number of such responses."""
    usual = CpuBackend(problem).thread_bytes()
    if problem.design.order != 2 or len(problem.responses) == 1:
        return usual
    return max(usual, thread_bytes(problem.genotypes.n_samples))


def batches_to_sweep(responses: Responses, space: Space, work: float) -> list[slice]:
    """Those beyond a multiple of SWEEP_LANES may be better off in another kernel, or searched one by one.

    `work` is the sets x samples of one search.
    """
    total = len(responses)
    spare = total % SWEEP_LANES
    rest = slice(total - spare, total)
    by_partners = counts_partners(space.order, space.partners, responses[rest])
    searches = (PARTNER_SEARCHES if by_partners else SWEEP_SEARCHES)[responses.binary]
    full = [slice(0, rest.start)] if rest.start else []
    if spare * (SEARCH_OVERHEAD + work) < searches * work:
        return full + [slice(row, row + 1) for row in range(rest.start, total)]
    return [*full, rest] if by_partners and spare and responses.binary else [slice(0, total)]
