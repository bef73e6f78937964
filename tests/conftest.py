import gc
import os

# Two test processes share the cores; idle BLAS and OpenMP threads would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import pytest
from hypothesis import settings
from matplotlib.figure import Figure
from mock_uci import MockUci

from benign_overfitting.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def uci():
    with MockUci() as server:
        yield server
    gc.collect()  # a connection that is left open must not be blamed on a later test


@pytest.fixture
def figures(monkeypatch):
    """Each figure that the test saves."""
    saved, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda self, *a, **k: (saved.append(self), save(self, *a, **k))
    )
    return saved


@pytest.fixture
def benign(capsys):
    """Run the command line in this process: (exit status, all that it printed)."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, "".join(capsys.readouterr())

    return run
