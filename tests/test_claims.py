import re

import pandas as pd
import pytest
import yaml
from project import ROOT

from benign_overfitting.claims import criteria
from benign_overfitting.claims.ledger import all_claims, judge, markdown
from benign_overfitting.workflow.settings import parse_settings

TABLES = {path.stem: pd.read_csv(path) for path in (ROOT / "figures/reference").glob("*.csv")}
LEDGER = TABLES["claims"]
FIGURES = parse_settings(yaml.safe_load((ROOT / "workflow/config/paper.yaml").read_text())).figures
SUBJECTS = {name: figure.subject for name, figure in FIGURES.items()}
CLAIMS = all_claims(SUBJECTS, [figure.plot for figure in FIGURES.values() if figure.study], TABLES)


def test_the_ledger_follows_from_the_tables_and_fills_its_page():
    pd.testing.assert_frame_equal(judge(CLAIMS, TABLES), LEDGER)
    assert LEDGER["claim"].is_unique
    assert markdown(LEDGER) in (ROOT / "docs/replication.md").read_text()


def test_the_ledger_covers_the_theory():
    sources = {f"Theorem {number}" for number in range(2, 12)}
    sources |= {"Lemma 16(i)", "Lemma 16(ii)", "Lemma 17(i)", "Lemma 17(ii)", "Footnote 16"}
    assert sources <= set(LEDGER["source"])


def test_the_readmes_verdicts_and_numbers_are_the_ledgers():
    readme, ledger = (ROOT / "README.md").read_text(), LEDGER.set_index("claim")
    rows = re.findall(r"^\| (.+?) \| (.+?) \| \*\*(\w+)\*\* \| (.+?) \|$", readme, re.M)
    assert len(rows) == len(re.findall(r"\*\*(holds|partly|fails|untestable)\*\*", readme)) > 5
    for claim, source, verdict, measured in rows:
        assert list(ledger.loc[claim, ["source", "verdict", "measured"]]) == [
            source,
            verdict,
            measured,
        ]
    for verdict, count in LEDGER["verdict"].value_counts().items():
        assert f"`{verdict}` {count}" in readme


def test_each_kind_of_criterion_turns_with_its_input():
    trends = ([1, 2, 3], [1, 2, 2.01], [3, 2, 1], [1], [1, float("nan")])
    assert [criteria.share(criteria.rises(v)) for v in trends] == [
        "holds",
        "partly",
        "fails",
        "untestable",
        "fails",
    ]
    assert criteria.falls([2, 1, 0.995]) == [True, False]
    assert criteria.near([0.49, 0.5, 2, 2.1], 1, 2) == [False, True, True, False]
    assert [criteria.bounded([1, value], 2) for value in (2, 2.1)] == ["holds", "fails"]
    assert [criteria.within_reach(10, n, "holds") for n in (9, 10)] == ["untestable", "holds"]


def scaled(column, factor, where="index >= 0"):
    def change(table):
        table = table.astype({column: float})
        rows = table.query(where).index
        table.loc[rows, column] *= factor(table.loc[rows]) if callable(factor) else factor
        return table

    return change


@pytest.mark.parametrize(
    ("claim", "change"),
    [
        ("Abalone: the empirical risk falls", scaled("train_risk", 2, "iteration == 100")),
        ("Abalone: smaller n overfits", scaled("test_risk", 9, "n == 3000")),
        ("Sphere: the excess risk is U", lambda table: table.query("iteration < 100")),
        ("Abalone: the crossing moves right", scaled("iteration", 1e4, "n == 1000")),
        ("Abalone: the printed risks", scaled("test_risk", 1.5)),
        ("Abalone: the printed iterations", scaled("iteration", 0.15)),
        ("Abalone: more noise", scaled("noise", -1)),
        ("Abalone: the mean crossing", scaled("risk", 9, "n == 3000")),
        ("Ridge regression: both risks vanish", scaled("ratio", lambda rows: 1 / rows.n)),
        ("Eigenvalues of even order", scaled("y", 3.14159, "series.str.contains('printed')")),
        ("Eigenvalues of odd order", lambda table: table.assign(y=table.y + 1e-6)),
        ("No initial neuron", scaled("y", 2)),
        ("The Gram matrix's least", scaled("y", 0, "series.str.contains('Lemma')")),
        ("The proofs that", scaled("y", 0, "series.str.contains('Lemma')")),
        ("The kernel can approximate", scaled("y", 0.1)),
        ("Ridge regression fits", scaled("y", 0.05)),
        ("Ridge regression's estimation", scaled("y", 100, "series == 'estimation'")),
        ("Ridge regression generalises", scaled("x", 1e30, "panel == 'by size'")),
        ("Least squares shows", scaled("closed_form", 2)),
        ("Descent from zero", lambda table: table.assign(y=table.y + 1e-3)),
        ("Logistic descent", scaled("y", lambda rows: rows.x, "series == 'angle'")),
        ("A network that memorises", scaled("test_error", 0.5)),
        ("SGD needs", scaled("y", lambda rows: 1 / rows.x)),
        ("Wide networks", scaled("train_risk", 2, "width == 750000")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_verdict_changes_with_its_table(claim, change):
    found = next(c for c in CLAIMS if c.claim.startswith(claim))
    changed = TABLES | {found.rule: change(TABLES[found.rule])}
    assert found.decide(changed).verdict != found.decide(TABLES).verdict
