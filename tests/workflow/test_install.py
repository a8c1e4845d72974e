"""`episieve run` from a clean, read-only installation, with spaces in every path. Needs uv and git."""

import os
import shutil
import sys

import pandas as pd
import pytest

from episieve import __version__
from tests.workflow.runs import ROOT, execute

pytestmark = pytest.mark.slow
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
# Root ignores permissions unless it gives up the right to.
BOUND_BY_PERMISSIONS = ["setpriv", "--bounding-set", "-dac_override"] if os.getuid() == 0 else []


def repository(folder):
    """A new repository of the files as they are now, committed or not."""
    listed = execute(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], ROOT).stdout
    for name in filter(None, listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        execute(["git", *command], folder)
    return folder


def wheel(source):
    execute(["uv", "build", "--python", sys.executable], source, env=CLEAN)  # by way of the source archive
    return next(source.glob("dist/*.whl"))


def git_url(source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_analyses_bitepi(tmp_path, data, package):
    source, home, work = repository(tmp_path / "source"), tmp_path / "my tools", tmp_path / "my study"
    execute(["uv", "venv", "--python", sys.executable, home], tmp_path, env=CLEAN)
    install = [
        "uv",
        "pip",
        "install",
        "--link-mode",
        "copy",
        "--python",
        home / "bin/python",
        package(source),
    ]
    execute(install, tmp_path, env=CLEAN)
    shutil.rmtree(source)
    shutil.copytree(data / "bitepi", work / "the data")
    execute(["chmod", "-R", "a-w", home], tmp_path)
    try:
        assert execute([*BOUND_BY_PERMISSIONS, "touch", home / "probe"], work, check=False).returncode
        command = [*BOUND_BY_PERMISSIONS, home / "bin/episieve"]
        env = CLEAN | {"XDG_CACHE_HOME": str(tmp_path / "my cache")}
        assert execute([*command, "--version"], work, env=env).stdout == f"episieve {__version__}\n"
        execute([*command, "run", "--genotypes", "the data/DS", "--results", "the results"], work, env=env)
    finally:
        execute(["chmod", "-R", "u+w", home], tmp_path)
        shutil.rmtree(home)
    best = pd.read_csv(work / "the results/phenotype/pairs.tsv", sep="\t").iloc[0]
    assert (best["SNP1"], best["SNP2"], best["STAT"]) == ("M1P2", "M1P3", pytest.approx(56.770, abs=1e-3))
    assert "M1P2" in (work / "the results/phenotype/report.html").read_text("utf-8")
