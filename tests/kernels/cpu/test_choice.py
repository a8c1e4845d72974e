"""Whichever kernels share some responses, the maxima are the same."""

from dataclasses import replace

import numpy as np
import pytest

from episieve.data.responses import Responses
from episieve.kernels import device
from episieve.kernels.cpu import choice
from episieve.paper.trials import scan_of_calls
from tests.cases import SEARCHES, awkward_study


@pytest.mark.parametrize("kind", ["missing", "ld"])
@pytest.mark.parametrize(("score", "binary"), [search[1:] for search in SEARCHES if search[0] == 2])
def test_both_sweeps_give_the_same_maxima(monkeypatch, score, binary, kind):
    scan = replace(scan_of_calls(*awkward_study(kind, 280, binary), 2, score), threads=2)
    opened = []
    monkeypatch.setattr(device, "open_cpu", lambda given: opened.append(choice.open_cpu(given)) or opened[-1])
    maxima = scan.null_maxima(40, 1)
    monkeypatch.setattr(choice, "LEAST_PARTNERS", np.inf)
    np.testing.assert_array_equal(scan.null_maxima(40, 1), maxima)
    assert [type(backend) for backend in opened] == [choice.PartnersBackend, choice.CpuBackend]


@pytest.mark.parametrize(
    ("binary", "draws", "sizes"),
    [(True, 1024, [1024]), (True, 1000, [1000]), (True, 600, [512, 88]), (True, 513, [512, 1]),
     (True, 100, [100]), (False, 600, [600]), (False, 3, [1, 1, 1])],
)  # fmt: skip
def test_the_batches_hold_every_response_once(binary, draws, sizes):
    scan = scan_of_calls(*awkward_study("plain", 600, binary), 2, "interaction")
    batches = choice.batches_to_sweep(scan.null.draws(1, range(draws)), scan.space, 1e12)
    assert [rows.stop - rows.start for rows in batches] == sizes
    assert [row for rows in batches for row in range(draws)[rows]] == list(range(draws))


def test_the_values_of_a_biobank_are_not_looked_up():
    assert choice.counts_partners(2, 5000, Responses.of(np.ones((2, 100_000))))
    assert not choice.counts_partners(2, 5000, Responses.of(np.ones((2, 300_000))))
