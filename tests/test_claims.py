import re

import pandas as pd
import pytest
from project import ROOT

from benign_overfitting.claims import theory
from benign_overfitting.claims.ledger import all_claims, judge, markdown
from benign_overfitting.files import csv_text, paper_config
from benign_overfitting.studies.double_descent.compute import table as double_descent
from benign_overfitting.workflow.settings import parse_settings

TABLES = {path.stem: pd.read_csv(path) for path in (ROOT / "figures/reference").glob("*.csv")}
LEDGER = TABLES["claims"]
FIGURES = parse_settings(paper_config()).figures
STUDIES = [figure.plot for figure in FIGURES.values() if figure.study]
CLAIMS = all_claims(FIGURES["figure_draws"].options["experiments"], STUDIES)


def test_the_ledger_follows_from_the_tables_and_fills_its_page():
    ledger = judge(CLAIMS, TABLES)
    assert csv_text(ledger) == (ROOT / "figures/reference/claims.csv").read_text()
    assert ledger["claim"].is_unique
    assert markdown(ledger) in (ROOT / "docs/verdicts.md").read_text()


def test_every_experiment_rests_on_draws():
    drawn = LEDGER[LEDGER.group != "Theory"]
    assert (drawn.draws >= 5).all()
    assert ((drawn.low <= drawn.value + 1e-9) & (drawn.value <= drawn.high + 1e-9)).all()


def test_the_ledger_covers_the_theory_and_each_failure_has_its_proof():
    lemmas = "15(i) 15(ii) 16(i) 16(ii) 17(i) 17(ii) 18(i) 20(ii)"
    sources = {f"Theorem {n}" for n in range(2, 12)} | {f"Lemma {n}" for n in lemmas.split()}
    assert sources <= set(LEDGER["source"])
    assert set(LEDGER.query("group == 'Theory' and verdict == 'fails'").basis) == {"proved"}


def test_the_readmes_counts_are_the_ledgers():
    readme = (ROOT / "README.md").read_text()
    verdicts = ["holds", "fails", "inconclusive", "untestable", "erratum"]
    counts = pd.crosstab(LEDGER.group, LEDGER.verdict).reindex(columns=verdicts, fill_value=0)
    rows = re.findall(r"^\| The (?:paper's )?(\w+) \|((?: \d+ \|){5})$", readme, re.M)
    found = {group.title(): list(map(int, re.findall(r"\d+", row))) for group, row in rows}
    assert found == {group: list(row) for group, row in counts.iterrows()}


def scaled(column, factor, where="index >= 0"):
    def change(table):
        table = table.astype({column: float})
        rows = table.query(where).index
        table.loc[rows, column] *= factor(table.loc[rows]) if callable(factor) else factor
        return table

    return change


def by_n(column, power):
    return scaled(column, lambda rows: rows.n.astype(float) ** power)


@pytest.mark.parametrize(
    ("claim", "change"),
    [
        ("Abalone: the training risk falls", lambda table: table.assign(train_rise=0.1)),
        ("Abalone: a smaller n overfits", by_n("end_test_risk", 3)),
        ("Sphere: the test risk is U", lambda table: table.assign(second_dip=0.1)),
        ("Sphere: the crossing moves right", by_n("counted_iteration", -5)),
        ("Sphere: the training risk at the trough", by_n("trough_train_risk", -1)),
        ("Abalone: the crossing moves down", by_n("counted_risk", 1)),
        ("Abalone: the two printed risks", scaled("counted_risk", 1.5)),
        ("Abalone: the two printed iterations", scaled("counted_iteration", 0.15)),
        ("Abalone: more noise", scaled("counted_iteration", lambda rows: rows.noise**-5)),
        ("Figure 6(b)", lambda table: table.assign(counted_iteration=9)),
        ("Sphere: both risks of ridge", by_n("ratio", -1)),
        ("Sphere: exact fits", by_n("ratio", -1)),
        ("Eigenvalues of even order", scaled("y", 3.14159, "series.str.contains('printed')")),
        ("Eigenvalues of odd order", lambda table: table.assign(y=table.y + 1e-6)),
        ("No initial neuron", scaled("y", 2)),
        ("Any bounded target", scaled("y", 0.1)),
        ("Ridge regression's estimation", scaled("y", 100, "series == 'estimation'")),
        ("Ridge regression generalises", scaled("x", 1e30, "panel == 'by size'")),
        ("Least squares shows", scaled("simulated", 0.01, "dim == 1")),
        ("Descent from zero", lambda table: table.assign(y=table.y + 1e-3)),
        ("Logistic descent", scaled("y", lambda rows: rows.x, "series == 'angle'")),
        ("A network memorises", lambda table: table.assign(train_error=0.2)),
        ("SGD with a constant", scaled("y", lambda rows: 1 / rows.x)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_verdict_changes_with_its_table(claim, change):
    found = next(c for c in CLAIMS if c.claim.startswith(claim))
    table = TABLES[found.rule]
    assert found.test(change(table)).verdict != found.test(table).verdict


@pytest.mark.parametrize(
    ("n", "draws", "verdict"),
    [(1, 50, "untestable"), (9, 50, "untestable"), (40, 1, "inconclusive")],
)
def test_double_descent_is_not_judged_on_too_little(n, draws, verdict):
    (claim,) = (c for c in CLAIMS if c.rule == "figure_double_descent")
    assert claim.test(double_descent([n], draws, seed=0)).verdict == verdict


def test_double_descent_is_as_uncertain_as_its_least_certain_stretch():
    (claim,) = (c for c in CLAIMS if c.rule == "figure_double_descent")
    table = TABLES[claim.rule]
    # The first fall is far from being the smallest of the three.
    assert claim.test(table).value < 0.5 * table.query("dim == 1").simulated.min()
    assert claim.test(scaled("standard_error", 1e4, "dim == 1")(table)).verdict == "inconclusive"


def test_no_trend_in_n_is_judged_on_a_test_set_that_shrinks_with_n():
    table = TABLES["figure_draws"]
    others = table[table.experiment != "figure2"]
    trends = [c for c in CLAIMS if c.rule == "figure_draws" and c.quantity.startswith("slope")]
    assert len(trends) > 10
    assert [c.test(others) for c in trends] == [c.test(table) for c in trends]


def test_one_sample_size_shows_no_trend():
    table = TABLES["figure1"]
    assert theory._well_specified(table[table.n == table.n.max()]).verdict == "untestable"


def test_the_proved_floors_leave_room_where_they_are_weak():
    assert theory._network_fits(lambda: 1000)(None).verdict == "holds"
    assert theory._least_eigenvalue(1000, 0.5)(None).verdict == "holds"
