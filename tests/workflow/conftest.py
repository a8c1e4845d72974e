import sys
from pathlib import Path

import pytest
import yaml

from tests.workflow.runs import ROOT, execute


@pytest.fixture(scope="session")
def run_workflow():
    """Run Snakemake in `folder` with a configuration. Returns the process, with stderr in its stdout."""

    def run(folder, config, *arguments, check=True, env=None):
        settings = Path(folder) / "study.yaml"
        settings.write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "snakemake", *arguments, "-s", ROOT / "Snakefile", "--cores", 2]
        return execute(command + ["--configfile", settings] * bool(config), folder, check, env=env)

    return run
