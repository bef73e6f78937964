"""All claims, judged."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from importlib.util import find_spec

import pandas as pd

from benign_overfitting.claims import experiments, theory
from benign_overfitting.claims.criteria import Claim


def all_claims(
    subjects: Mapping[str, str], studies: Iterable[str], tables: Mapping[str, pd.DataFrame]
) -> list[Claim]:
    """The paper's claims, and then those of ``studies``. ``subjects`` names each figure's data."""
    variants = tables["figure_robustness"]["variant"].unique()
    modules = [f"benign_overfitting.studies.{study}.claims" for study in studies]
    further = [claim for name in modules if find_spec(name) for claim in import_module(name).CLAIMS]
    return [*experiments.claims(subjects, variants), *theory.CLAIMS, *further]


def judge(claims: Iterable[Claim], tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The ledger, from each figure's table by name. ``rule`` builds figures/RULE.csv."""
    rows = []
    for c in claims:
        outcome = c.decide(tables)
        criterion = f"{c.basis}: {c.criterion}"
        rows.append(
            (c.claim, c.source, c.paper, outcome.measured, criterion, outcome.verdict, c.rule)
        )
    columns = ["claim", "source", "paper", "measured", "criterion", "verdict", "rule"]
    return pd.DataFrame(rows, columns=columns)


def markdown(ledger: pd.DataFrame) -> str:
    """The ledger as a Markdown table."""
    lines = ["| Claim | Verdict | The paper | Measured | Criterion | Rule |", "|---" * 6 + "|"]
    for row in ledger.to_dict("records"):
        cells = (
            f"{row['claim']} ({row['source']})",
            f"**{row['verdict']}**",
            row["paper"],
            row["measured"],
            row["criterion"],
            f"`{row['rule']}`",
        )
        lines.append(f"| {' | '.join(cell.replace('f*', 'f∗') for cell in cells)} |")
    return "\n".join(lines) + "\n"
