import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def run_workflow():
    """Run Snakemake in `folder` with a configuration. Returns the process, with stderr in its stdout."""

    def run(folder, config, *arguments, check=True, env=None):
        settings = Path(folder) / "study.yaml"
        settings.write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "snakemake", *map(str, arguments), "-s", ROOT / "Snakefile"]
        command += ["--configfile", settings] if config else []
        done = subprocess.run(
            [*command, "--cores", "2"],
            cwd=folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0 or not check, done.stdout
        return done

    return run
