"""The git commit of the code that is running."""

import json
import subprocess
from importlib import metadata

from benign_overfitting.files import BUNDLED


def commit() -> str:
    """A checkout's commit, or else the one that pip installed from, or else the release."""
    if (BUNDLED / ".git").exists():
        describe = "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty= with changes"
        try:
            return subprocess.check_output(["git", "-C", BUNDLED, *describe], text=True).strip()
        except OSError, subprocess.CalledProcessError:
            return "unknown, as git could not be run"
    package = metadata.distribution("benign-overfitting")
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    return str(origin.get("vcs_info", {}).get("commit_id", f"none: release {package.version}"))
