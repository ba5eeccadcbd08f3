import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

NPM_CACHE = Path(__file__).parents[1] / ".cache" / "npm"


@pytest.fixture(autouse=True)
def own_user_folders(tmp_path_factory, monkeypatch):
    """No test sees or touches the libraries that the person running it has fetched or added."""
    monkeypatch.setenv("SOLKIN_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def npm_package():
    """Installs a pinned `name@version` once, without running its scripts, and gives its folder."""

    def install(spec):
        prefix = NPM_CACHE / re.sub(r"\W", "_", spec)
        if not (prefix / "installed").exists():
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--silent", "--prefix", str(prefix)]
            subprocess.run([shutil.which("npm"), "install", *options, spec], check=True)
            (prefix / "installed").touch()
        return prefix / "node_modules" / spec.rpartition("@")[0]

    return install
