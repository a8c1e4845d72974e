"""Which of the CPU's kernels takes some responses, by models of their times."""

from episieve.data.responses import Responses
from episieve.data.space import Space
from episieve.kernels.backend import KernelInput
from episieve.kernels.cpu.backend import CpuBackend
from episieve.kernels.cpu.partners.backend import PartnersBackend
from episieve.kernels.cpu.variant import SWEEP_LANES

# Each of these three is by whether the responses are case/control.
LEAST_PARTNERS = {True: 256, False: 64}  # with fewer, most lanes of `PartnersBackend` would be empty
# However few its responses, a sweep takes as long as this many searches for the best set.
SWEEP_SEARCHES = {True: 160, False: 12}
PARTNER_SEARCHES = {True: 2, False: 8}

SEARCH_OVERHEAD = 1e9  # setting up a search, in sets x samples


def counts_partners(order: int, partners: float, responses: Responses) -> bool:
    """Whether these responses go to `PartnersBackend`."""
    return order == 2 and len(responses) > 1 and partners >= LEAST_PARTNERS[responses.binary]


def open_cpu(problem: KernelInput) -> CpuBackend | PartnersBackend:
    if counts_partners(problem.design.order, problem.partners, problem.responses):
        return PartnersBackend(problem)
    return CpuBackend(problem)


def batches_to_sweep(responses: Responses, space: Space, work: float) -> list[slice]:
    """Responses that are too few to repay a sweep's fixed cost are searched one by one.

    `work` is the sets x samples of one search.
    """
    by_partners = counts_partners(space.order, space.partners, responses)
    searches = (PARTNER_SEARCHES if by_partners else SWEEP_SEARCHES)[responses.binary]
    spare = len(responses) % SWEEP_LANES
    if spare * (SEARCH_OVERHEAD + work) >= searches * work:
        return [slice(0, len(responses))]
    swept = len(responses) - spare
    singles = [slice(row, row + 1) for row in range(swept, len(responses))]
    return [slice(0, swept), *singles] if swept else singles
