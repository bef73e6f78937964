"""The splits of the paper's figures, for use from Python."""

from benign_overfitting.arrays import whole_number
from benign_overfitting.data.split import Split
from benign_overfitting.data.uci import TABLES
from benign_overfitting.errors import InputError
from benign_overfitting.experiment import Rows, Sphere
from benign_overfitting.files import paper_config


def load_split(name: str, n: int, seed: int = 0) -> Split:
    """n training samples of ``"abalone"``, ``"wine"`` or ``"sphere"``, without added noise."""
    datasets = paper_config()["datasets"]
    if name not in datasets:
        raise InputError(f"name must be one of {', '.join(datasets)}, not {name!r}")
    data = (Sphere if name == "sphere" else Rows)(**datasets[name])
    values = (TABLES[table].read() for table in data.tables)
    return data.split(*values, n=whole_number("n", n, 1), seed=whole_number("seed", seed, 0))
