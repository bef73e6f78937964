"""All claims, judged."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.claims import experiments, theory
from benign_overfitting.claims.criteria import Claim

_HEADINGS = {
    "Experiments": "The paper's experiments",
    "Theory": "The paper's theory",
    "Lecture": "The lecture",
}


def all_claims(drawn: Mapping[str, Mapping[str, Any]], studies: Iterable[str]) -> list[Claim]:
    """The claims about the ``drawn`` experiments, the theory's, and those of ``studies``."""
    modules = [f"benign_overfitting.studies.{study}.claims" for study in studies]
    further = [claim for name in modules if find_spec(name) for claim in import_module(name).CLAIMS]
    return [*experiments.claims(drawn), *theory.CLAIMS, *further]


def judge(claims: Iterable[Claim], tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The ledger, from each figure's table by name. ``rule`` builds figures/RULE.csv."""
    rows = []
    for c in claims:
        outcome = c.test(tables[c.rule])
        what = {"claim": c.claim, "group": c.group, "source": c.source, "verdict": outcome.verdict}
        how = {"quantity": c.quantity, "criterion": c.criterion, "basis": c.basis, "rule": c.rule}
        rows.append(what | {"finding": c.finding(outcome.verdict)} | vars(outcome) | how)
    return pd.DataFrame(rows)


def _number(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.3g}".replace("-", "−")


def markdown(ledger: pd.DataFrame) -> str:
    """The ledger as a Markdown table for each group, with the count of each verdict."""
    lines = []
    for group, rows in ledger.groupby("group", sort=False):
        counts = ", ".join(
            f"{n} `{verdict}`" for verdict, n in rows["verdict"].value_counts().items()
        )
        drawn = group != "Theory"
        header = ["Claim", "Verdict", "Finding", "Quantity", "Holds if", "Value"]
        header += ["95% interval", "Draws"] if drawn else ["Basis"]
        lines += [f"## {_HEADINGS[str(group)]}", "", f"The verdicts are {counts}.", ""]
        lines += [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
        for row in rows.to_dict("records"):
            interval = f"{_number(row['low'])} to {_number(row['high'])}" * (row["draws"] > 1)
            cells = [f"{row['claim']} ({row['source']})", f"**{row['verdict']}**", row["finding"]]
            cells += [row["quantity"], row["criterion"], _number(row["value"])]
            cells += [interval, _number(row["draws"])] if drawn else [row["basis"]]
            lines.append(f"| {' | '.join(cell.replace('f*', 'f∗') for cell in cells)} |")
        lines.append("")
    return "\n".join(lines)
