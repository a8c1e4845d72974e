#!/usr/bin/env bash
# Snakemake runs this in each new environment, through the link <environment>.post-deploy.sh.
set -euo pipefail

cat >"$("$CONDA_PREFIX/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/sitecustomize.py" <<'PYTHON'
"""Keep the host's packages out of episieve's jobs.

Snakemake appends its own site-packages to a script's path, where pandas or Numba would find optional
packages of other versions. Once Snakemake and episieve are loaded, the path is the environment's again.
"""

import site
import sys

sys.path[:] = OWN = [entry for entry in sys.path if entry != site.getusersitepackages()]


class Fence:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name.startswith("episieve."):
            sys.path[:] = OWN


sys.meta_path.insert(0, Fence)
PYTHON
