"""Where cached artifacts live. A path holds its artifact's whole identity, so a changed setting
names a new file, whatever Snakemake remembers, and two figures share what they have in common.
"""

BUNDLED_TABLE = "results/raw/bundled/{table}.csv"
DOWNLOADED_TABLE = "results/raw/uci/{table}.csv"
# {dataset} is a name and the fingerprint of its protocol and seed.
SPLIT = "results/{dataset}/n{n}/split.npz"
_NOISY = "results/{dataset}/n{n}/noise{noise}"
NOISY_SPLIT = _NOISY + "/split.npz"
NETWORK = _NOISY + "/width{width}_seed{seed}_rate{rate}_from{least}_to{most}_{method}_{on}.csv"
RIDGE = _NOISY + "/ridge_from{smallest}_to{largest}.csv"
STUDY = "results/studies/{study}/{part}.csv"
OWN_DATA_CACHE = "results/own_data"
SETTINGS = "results/settings/{folder}/{name}.json"


def log(output: str) -> str:
    """The log of the job that writes ``output``."""
    return f"results/logs/{output.removeprefix('results/').replace('..', 'up').lstrip('/')}.log"
