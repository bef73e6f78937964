"""The claims of Sections 2 and 4.3 and of Appendix D.8. Each is judged over draws."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.analysis.paper import PRINTED_CROSSINGS
from benign_overfitting.claims.criteria import MARGIN, Claim, Outcome, falls, rises, within
from benign_overfitting.claims.estimates import slopes

Test = Callable[[pd.DataFrame], Outcome]
_RISES, _FALLS = f"above {MARGIN}", f"below −{MARGIN}"
# How near to a printed value ours must come, as a factor.
_FACTORS = {"iteration": 2.0, "risk": 1.05}
# A floor that vanishes must fall at least as fast as n to this power, from this n on.
_VANISHING, _LARGE_N = -0.1, 1600


def _trend(column: str, direction: Callable[..., Outcome]) -> Test:
    return lambda runs: direction(slopes(runs, column))


def _training_falls(runs: pd.DataFrame) -> Outcome:
    return within(runs.groupby("draw")["train_rise"].max(), high=MARGIN)


def _small_n_overfits(runs: pd.DataFrame) -> Outcome:
    return falls(slopes(runs.assign(gap=runs["end_test_risk"] / runs["end_train_risk"]), "gap"))


def _u_shaped(runs: pd.DataFrame) -> Outcome:
    one_dip = (runs["deepest_dip"] > MARGIN) & (runs["second_dip"] <= MARGIN)
    return within(one_dip.groupby(runs["draw"]).mean(), low=0.5)


def _like_paper(runs: pd.DataFrame, column: str) -> Outcome:
    runs = runs[runs["n"].isin(PRINTED_CROSSINGS)]
    printed = [PRINTED_CROSSINGS[n][column == "risk"] for n in runs["n"]]
    ratios = pd.Series(np.log(runs[f"counted_{column}"] / printed)).groupby(runs["draw"]).mean()
    return within(np.exp(ratios), 1 / _FACTORS[column], _FACTORS[column])


def _noise_delays(runs: pd.DataFrame) -> Outcome:
    # Every level of noise has the same sizes, so one slope over all of them is their mean slope.
    return rises(slopes(runs[runs["noise"] > 0], "counted_iteration", x="noise"))


def _duplicate(table: pd.DataFrame) -> Outcome:
    narrow, wide = (table[table["experiment"] == name] for name in ("figure6", "figure2"))
    both = narrow.merge(wide, on=["draw", "noise", "n"])
    both = both[both["n"] == both["n"].max()]
    outcome = within(both["counted_iteration_x"] / both["counted_iteration_y"], 0.8, 1.25)
    return replace(outcome, verdict="erratum") if outcome.verdict == "fails" else outcome


def _floor_slopes(table: pd.DataFrame, model: str, smallest: int) -> list[float]:
    runs = table[(table["model"] == model) & (table["n"] >= smallest)]
    return slopes(runs[runs["dim"] == runs["dim"].min()], "ratio", draw="seed")


def _on(experiment: str, test: Test) -> Test:
    return lambda table: test(table[table["experiment"] == experiment])


def _about_curves(data: str, source: str, experiment: str) -> Iterator[Claim]:
    yield Claim(
        f"{data}: the training risk falls with training",
        source,
        "largest rise of the log training risk between checkpoints",
        f"below {MARGIN}",
        "The training risk never rises.",
        "The training risk rises at some point.",
        "figure_draws",
        _on(experiment, _training_falls),
    )
    yield Claim(
        f"{data}: the test risk is U-shaped",
        source,
        f"share of the sizes whose log test risk has exactly one dip deeper than {MARGIN}",
        "above 0.5",
        "Most test curves fall once and then rise.",
        "Most test curves have no dip, or more than one.",
        "figure_draws",
        _on(experiment, _u_shaped),
    )


def _about_overfitting(data: str, source: str, experiment: str) -> Claim:
    return Claim(
        f"{data}: a smaller n overfits more",
        source,
        "slope of test over training risk, after equal training",
        _FALLS,
        "After equal training, the test risk is further above the training risk at a smaller n.",
        "A larger n does not narrow the gap between the risks.",
        "figure_draws",
        _on(experiment, _small_n_overfits),
    )


def _about_crossings(data: str, source: str, experiment: str) -> Iterator[Claim]:
    yield Claim(
        f"{data}: the crossing moves right",
        source,
        "slope of the crossing's iteration",
        _RISES,
        "With more samples the risks cross later.",
        "With more samples the risks cross no later.",
        "figure_draws",
        _on(experiment, _trend("counted_iteration", rises)),
    )
    yield Claim(
        f"{data}: the crossing moves down",
        source,
        "slope of the crossing's risk",
        _FALLS,
        "With more samples the risks cross lower.",
        "With more samples the risks cross no lower.",
        "figure_draws",
        _on(experiment, _trend("counted_risk", falls)),
    )


def _about_troughs(data: str, experiment: str) -> Iterator[Claim]:
    yield Claim(
        f"{data}: the trough moves right",
        "Section 2, footnote 16",
        "slope of the trough's iteration",
        _RISES,
        "With more samples the least test risk comes later.",
        "With more samples the least test risk comes no later.",
        "figure_draws",
        _on(experiment, _trend("trough_iteration", rises)),
    )
    yield Claim(
        f"{data}: the training risk at the trough falls",
        "Section 2, footnote 16",
        "slope of the training risk at the trough",
        _FALLS,
        "With more samples the best model also fits its training labels better.",
        "With more samples the best model fits its training labels no better.",
        "figure_draws",
        _on(experiment, _trend("trough_train_risk", falls)),
    )


def _about_printed_points() -> Iterator[Claim]:
    for column, factor in _FACTORS.items():
        yield Claim(
            f"Abalone: the two printed {column}s",
            "Section 4.3",
            f"our {column} over the paper's, as a geometric mean of the two",
            f"within a factor of {factor:g} of 1",
            f"Our crossings have about the printed {column}s.",
            f"Our crossings do not have the printed {column}s.",
            "figure_draws",
            _on("figure2", partial(_like_paper, column=column)),
        )


def _about_figure_6(data: str, same_data: bool) -> Iterator[Claim]:
    yield Claim(
        f"{data}: more noise makes the crossing later",
        "Appendix D.8",
        "slope of the crossing's iteration against the noise level",
        _RISES,
        "With more noise the risks cross later.",
        "With more noise the risks cross no later.",
        "figure_draws",
        _on("figure6", _noise_delays),
    )
    if same_data:
        yield Claim(
            "Figure 6(b) duplicates Figure 2",
            "Figure 6",
            "Figure 6(b)'s crossing iteration over Figure 2's, at the largest n",
            "within a factor of 1.25 of 1",
            "The two widths give the same crossing.",
            "The text gives the two figures different widths, and these cross at different times.",
            "figure_draws",
            _duplicate,
        )


_ABOUT_LARGE_N = [
    Claim(
        "Sphere: both risks of ridge regression vanish together",
        "Definition 1, Section 3",
        f"slope of the floor of both risks from n = {_LARGE_N:,}, in the least dimension",
        f"below −{-_VANISHING}",
        "The floor of both risks goes on falling with n.",
        "The floor of both risks levels off.",
        "figure_scaling",
        lambda table: within(_floor_slopes(table, "ridge", _LARGE_N), high=_VANISHING),
    ),
    Claim(
        "Sphere: exact fits keep their excess risk",
        "Section 2, Figure 1(d)",
        "slope of the excess risk of the tangent kernel's exact fit",
        f"above −{-_VANISHING}",
        "More samples do not cure an exact fit.",
        "More samples lower the excess risk of an exact fit.",
        "figure_scaling",
        lambda table: within(_floor_slopes(table, "interpolation", 0), low=_VANISHING),
    ),
]


def claims(experiments: Mapping[str, Mapping[str, Any]]) -> Iterator[Claim]:
    """The claims about those ``experiments`` that figure_draws has, under their data's names."""
    data = {name: experiment["data"] for name, experiment in experiments.items()}
    if "figure2" in data:
        yield from _about_curves(data["figure2"], "Section 4.3", "figure2")
        if experiments["figure2"]["paper_points"]:
            yield from _about_printed_points()
    if name := data.get("figure2_one_test_set"):
        yield _about_overfitting(name, "Section 4.3", "figure2_one_test_set")
        yield from _about_crossings(name, "Section 4.3", "figure2_one_test_set")
    if name := data.get("figure2_shuffled"):
        yield from _about_crossings(f"{name}, shuffled", "Section 4.3", "figure2_shuffled")
        yield from _about_troughs(f"{name}, shuffled", "figure2_shuffled")
    if name := data.get("figure6"):
        yield from _about_figure_6(name, name == data.get("figure2"))
    for figure in ("figure4", "figure8"):
        if name := data.get(figure):
            yield from _about_curves(name, "Appendix D.8", figure)
            yield _about_overfitting(name, "Appendix D.8", figure)
            yield from _about_crossings(name, "Appendix D.8", figure)
            yield from _about_troughs(name, figure)
    yield from _ABOUT_LARGE_N
