"""`--sdm conda`. Needs conda on the PATH; SNAKEMAKE_CONDA_PREFIX keeps the environments between runs."""

import json
import sys

import pytest
import yaml

from tests.workflow.runs import ROOT, importing_first, tables

pytestmark = pytest.mark.conda
EXAMPLE = {"search": {"orders": [2]}, "significance": {"permutations": 100}}

# Notes which Python imported it, and then acts as if it were absent.
BAIT = """
import sys
with open({leaks!r} + "/" + __name__, "a") as file:
    print(sys.executable, file=file)
raise ModuleNotFoundError(name=__name__)
"""


def test_conda_gives_the_same_tables_without_the_hosts_packages(tmp_path, run_workflow):
    python = yaml.safe_load((ROOT / "envs/search.yaml").read_text())["dependencies"][0].removeprefix(
        "python=="
    )
    local, conda, host, leaks = (tmp_path / name for name in ("local", "conda", "host", "leaks"))
    user = tmp_path / f"lib/python{python.rpartition('.')[0]}/site-packages"
    for folder in (local, conda, host, leaks, user):
        folder.mkdir(parents=True)
    # pandas and the choice of device each try a package that the environments lack.
    for bait in (host / "bottleneck.py", host / "cupy.py", user / "pandas.py"):
        bait.write_text(BAIT.format(leaks=str(leaks)))

    run_workflow(local, EXAMPLE, env=importing_first(host))
    assert {leak.name for leak in leaks.iterdir()} == {"bottleneck", "cupy"}
    for leak in leaks.iterdir():
        leak.unlink()

    run_workflow(
        conda, EXAMPLE, "--sdm", "conda", env=importing_first(host) | {"PYTHONUSERBASE": str(tmp_path)}
    )
    assert tables(conda / "results") == tables(local / "results")
    # Snakemake itself runs on the host, and imports pandas.
    assert {leak.name: set(leak.read_text().splitlines()) for leak in leaks.iterdir()} == {
        "bottleneck": {sys.executable}
    }
    versions = json.loads((conda / "results/phenotype/summary.json").read_text())["versions"]
    assert versions["python"] == python
