"""The claims of Sections 2 and 4.3 and of Appendix D.8."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd

from benign_overfitting.analysis.paper import PRINTED_CROSSINGS
from benign_overfitting.analysis.summaries import landmarks, summarise
from benign_overfitting.claims.criteria import (
    MARGIN,
    Basis,
    Claim,
    Outcome,
    falls,
    near,
    numbers,
    rises,
    share,
)

_FACTORS = {"iteration": 2.0, "risk": 1.05}


def _marks(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of a table of curves; an unconfirmed crossing counts as none."""
    marks = landmarks(table, [key for key in ("data", "noise", "n") if key in table])
    marks.loc[marks["status"] != "crossed", ["iteration", "risk"]] = np.nan
    return marks


def _runs(table: pd.DataFrame) -> list[pd.DataFrame]:
    return [run for _, run in table.groupby([key for key in ("noise", "n") if key in table])]


def _training_falls(table: pd.DataFrame) -> Outcome:
    checks = [(run["train_risk"].pct_change().dropna() <= MARGIN).all() for run in _runs(table)]
    return Outcome(f"{sum(checks)} of {len(checks)} curves", share(checks))


def _u_shaped(table: pd.DataFrame) -> Outcome:
    ends = [run["test_risk"].iloc[[0, -1]].min() / run["test_risk"].min() for run in _runs(table)]
    return Outcome(
        f"lower end over trough: {numbers(ends, ', ')}", share(np.greater(ends, 1 + MARGIN))
    )


def _small_n_overfits(table: pd.DataFrame) -> Outcome:
    last = table[table["iteration"] == min(run["iteration"].max() for run in _runs(table))]
    gaps = last["test_risk"] - last["train_risk"]
    return Outcome(f"gap {numbers(gaps)}", share(falls(gaps)))


def _moves(marks: pd.DataFrame, right: bool = True, down: bool = True) -> Outcome:
    """Whether crossings move right and down with n, within each data set or noise level."""
    by = [key for key in ("data", "noise") if key in marks]
    checks, texts = [], []
    for part in [part for _, part in marks.groupby(by, sort=False)] if by else [marks]:
        for wanted, column, test in ((right, "iteration", rises), (down, "risk", falls)):
            if wanted:
                checks += test(part[column])
                texts.append(f"{column} {numbers(part[column])}")
    return Outcome("; ".join(texts), share(checks))


def _curves_move(table: pd.DataFrame, right: bool = True, down: bool = True) -> Outcome:
    return _moves(_marks(table), right, down)


def _printed(table: pd.DataFrame, column: str) -> Outcome:
    marks = _marks(table)
    marks = marks[marks["n"].isin(PRINTED_CROSSINGS)]
    return Outcome(numbers(marks[column], " and ") or "not run", share(_like_paper(marks, column)))


def _like_paper(marks: pd.DataFrame, column: str) -> list[bool]:
    printed = [PRINTED_CROSSINGS[n][column == "risk"] for n in marks["n"]]
    return near(marks[column], printed, _FACTORS[column])


def _noise_delays(table: pd.DataFrame) -> Outcome:
    when = _marks(table).pivot_table(index="n", columns="noise", values="iteration", dropna=False)
    texts = [f"n = {n:,}: {numbers(row)}" for n, row in when.iterrows()]
    return Outcome("; ".join(texts), share(c for row in when.to_numpy() for c in rises(row)))


def _duplicate(figure6: pd.DataFrame, figure2: pd.DataFrame) -> Outcome:
    panel = _marks(figure6).query("noise == 0.2")
    both = panel.merge(_marks(figure2), on="n", suffixes=("", "_2"))
    ratios = both["iteration"] / both["iteration_2"]
    return Outcome(f"ratio of iterations {numbers(ratios, ', ')}", share(near(ratios, 1, 1.25)))


def _troughs(table: pd.DataFrame, regime: str | None = None) -> Outcome:
    marks = _marks(table[table["regime"] == regime] if regime else table)
    when, test, train = (marks[f"trough_{c}"] for c in ("iteration", "test_risk", "train_risk"))
    text = f"at {numbers(when)}; excess {numbers(test)}; empirical {numbers(train)}"
    if regime == "linear":
        return Outcome(text, share([when.nunique() == 1, *falls(test), *rises(train)]))
    return Outcome(text, share([*rises(when), *falls(test), *falls(train)]))


def _variant(table: pd.DataFrame, variant: str) -> Outcome:
    runs = table[table["variant"] == variant]
    outcome = _moves(runs.groupby("n")[["iteration", "risk"]].median())
    crossed = f"; {(runs['status'] == 'crossed').sum()} of {len(runs)} runs cross"
    return Outcome(outcome.measured + crossed, outcome.verdict)


def _some_reading(table: pd.DataFrame) -> Outcome:
    runs = table[table["variant"].str.startswith("Reading") & table["n"].isin(PRINTED_CROSSINGS)]
    matches = {
        str(name).removeprefix("Reading: "): all(all(_like_paper(run, c)) for c in _FACTORS)
        for name, run in runs.groupby("variant")
    }
    found = [name for name, match in matches.items() if match]
    text = f"{len(found)} of {len(matches)} readings" + (f": {'; '.join(found)}" if found else "")
    return Outcome(text, share([found] if matches else []))


def _vanishes(table: pd.DataFrame, model: str) -> Outcome:
    means = table[table["model"] == model].pivot_table(index="n", columns="dim", values="ratio")
    late = means[means.index >= means.index.max() / 4].iloc[[0, -1]]
    texts = [f"d = {dim}: {numbers(late[dim])}" for dim in late]
    checks = late.iloc[1] <= 0.75 * late.iloc[0] if len(means) > 1 else []
    return Outcome("; ".join(texts), share(checks))


def _claim(
    claim: str, source: str, paper: str, criterion: str, rule: str, test: Callable[..., Outcome]
) -> Claim:
    return Claim(claim, source, paper, Basis.EXPERIMENT, criterion, rule, test)


_MOVES = "each step up in n raises the iteration and lowers the risk, by more than 1%"
_TROUGHS = "each step up in n moves the trough right and lowers both risks there, by more than 1%"


def _about_curves(data: str, source: str, rule: str) -> Iterator[Claim]:
    for claim, paper, criterion, test in (
        (
            "the empirical risk falls with training",
            "falls",
            "no checkpoint is 1% above the last",
            _training_falls,
        ),
        (
            "smaller n overfits more",
            "stronger overfitting",
            "at the last shared iteration, test minus training risk falls with n",
            _small_n_overfits,
        ),
        (
            "the excess risk is U-shaped",
            "a U",
            "both ends of each curve are 1% above its trough",
            _u_shaped,
        ),
        (
            "the crossing moves right with n",
            "right",
            "each step up in n raises the iteration by more than 1%",
            partial(_curves_move, down=False),
        ),
        (
            "the crossing moves down with n",
            "down",
            "each step up in n lowers the risk by more than 1%",
            partial(_curves_move, right=False),
        ),
    ):
        yield _claim(f"{data}: {claim}", source, paper, criterion, rule, test)


def _other_data(*tables: pd.DataFrame) -> Outcome:
    return Outcome("run on other data", "untestable")


def claims(on: Mapping[str, str], variants: Iterable[str]) -> list[Claim]:
    """``on`` names the data that each figure was run on, ``variants`` the robustness study's."""

    def of_abalone(figure: str, test: Callable[..., Outcome]) -> Callable[..., Outcome]:
        return test if on[figure] == "Abalone" else _other_data

    return [
        *_about_curves(on["figure2"], "Section 4.3", "figure2"),
        _claim(
            "Abalone: the printed risks at the crossings",
            "Section 4.3",
            "0.632 and 0.377",
            "each within a factor of 1.05",
            "figure2",
            of_abalone("figure2", partial(_printed, column="risk")),
        ),
        _claim(
            "Abalone: the printed iterations of the crossings",
            "Section 4.3",
            "140 and 3,207",
            "each within a factor of 2",
            "figure2",
            of_abalone("figure2", partial(_printed, column="iteration")),
        ),
        _claim(
            "Abalone: another reading of the network gives the printed crossings",
            "Section 4.3",
            "(140, 0.632) and (3,207, 0.377)",
            "at infinite width, some reading meets both criteria above at both sizes",
            "figure_robustness",
            of_abalone("figure_robustness", _some_reading),
        ),
        *_about_curves(on["figure4"], "Appendix D.8", "figure4"),
        *(
            _claim(
                f"{on[rule]}: the mean crossing over initialisations moves down and right",
                "Appendix D.8",
                "down and right",
                _MOVES,
                rule,
                lambda t: _moves(summarise(t)),
            )
            for rule in ("figure5", "figure7")
        ),
        _claim(
            f"{on['figure6']}: more noise crosses later",
            "Appendix D.8",
            "later",
            "at each n, each step up in σ raises the iteration by more than 1%",
            "figure6",
            _noise_delays,
        ),
        _claim(
            f"{on['figure6']}: the crossing moves down and right at every noise level",
            "Appendix D.8",
            "down and right",
            _MOVES,
            "figure6",
            _curves_move,
        ),
        Claim(
            "Figure 6(b) duplicates Figure 2",
            "Appendix D.8",
            "the same, at a tenth of the width",
            Basis.EXPERIMENT,
            "the crossings' iterations agree within a factor of 1.25",
            "figure6",
            _duplicate if on["figure2"] == on["figure6"] else _other_data,
            also=("figure2",),
        ),
        *_about_curves(on["figure8"], "Appendix D.8", "figure8"),
        *(
            _claim(
                f"{on[rule]}: the trough gives the same conclusion as the crossing",
                "Footnote 16",
                "the same conclusion",
                _TROUGHS,
                rule,
                _troughs,
            )
            for rule in ("figure4", "figure2")
        ),
        *(
            _claim(
                f"The crossing moves down and right ({variant.replace(':', ',')})",
                "Section 4.3, footnote 5",
                "down and right",
                f"for medians at infinite width, {_MOVES}",
                "figure_robustness",
                partial(_variant, variant=variant),
            )
            for variant in variants
            if not variant.startswith("Reading")
        ),
        _claim(
            "Ridge regression: the crossing moves down and right",
            "Section 3",
            "down and right",
            f"with 1/γ as the iteration, {_MOVES}",
            "figure_krr",
            _curves_move,
        ),
        _claim(
            "Well specified: the trough stays, and its empirical risk rises",
            "Section 2, scenario 1",
            "Figure 1(c)",
            "one model size is best at every n; the excess risk there falls and the "
            "empirical risk rises",
            "figure1",
            partial(_troughs, regime="linear"),
        ),
        _claim(
            "Otherwise the trough moves, and both risks at it fall",
            "Section 2, scenario 2",
            "Figure 1(b)",
            _TROUGHS,
            "figure1",
            partial(_troughs, regime="network"),
        ),
        *(
            _claim(
                f"{name}: both risks vanish together as n grows",
                "Definition 1",
                "tends to zero",
                "in each dimension, the least max(empirical, excess) / σ² falls by a quarter over "
                "the last fourfold growth of n",
                "figure_scaling",
                partial(_vanishes, model=model),
            )
            for name, model in (
                ("Infinite-width descent", "descent"),
                ("Ridge regression", "ridge"),
            )
        ),
    ]
