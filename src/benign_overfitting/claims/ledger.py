"""All claims, judged."""

from collections.abc import Mapping

import pandas as pd

from benign_overfitting.claims import companions, experiments, theory

CLAIMS = [*experiments.CLAIMS, *theory.CLAIMS, *companions.CLAIMS]


def judge(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The ledger, from each figure's table by name. ``rule`` builds figures/RULE.csv."""
    rows = []
    for c in CLAIMS:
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
            f"{row['claim']} ({row['source']})", f"**{row['verdict']}**",
            row["paper"], row["measured"], row["criterion"], f"`{row['rule']}`",
        )  # fmt: skip
        lines.append(f"| {' | '.join(cell.replace('f*', 'f∗') for cell in cells)} |")
    return "\n".join(lines) + "\n"
