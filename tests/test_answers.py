"""A sweep's sentences on problems whose answer is known, and its figure in another style."""

import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LinearRegression

import benign_overfitting as bo
from benign_overfitting.sweeps.answer import _more_data, linear_risk
from benign_overfitting.sweeps.choices import prepare
from benign_overfitting.sweeps.options import Options


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        # In high dimensions an exact fit barely leaves the best model.
        ({"dim": 400, "sizes": [30, 60], "model": "krr"}, "is benign"),
        # In a fixed dimension it adds about the noise variance (Mallinar et al., 2022).
        ({"dim": 5, "sizes": [100, 400], "model": "krr", "kernel": "laplace"}, "is tempered"),
        # The Gaussian kernel's spectrum falls so fast that an exact fit swings wildly.
        ({"sizes": [20, 40], "noise": 1, "model": "krr", "kernel": "gaussian"}, "is catastrophic"),
        ({"sizes": [100, 200], "width": "inf", "iterations": 300}, "no n has fitted it"),
    ],
)
def test_what_fitting_the_noise_costs(options, verdict):
    assert verdict in bo.sweep("sphere", **options).answer[1]


def test_more_data_helps_only_where_there_is_something_to_learn():
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((900, 3)), columns=[*"aby"])
    assert bo.sweep(frame, "y", model="krr").answer[0].startswith("More data does not help")
    learnable = frame.assign(y=np.sin(3 * frame.a) * frame.b)
    assert bo.sweep(learnable, "y", model="krr").answer[0].startswith("More data helps")


def test_more_data_that_does_harm_in_every_draw_does_not_help():
    runs = pd.DataFrame({"n": [50, 50, 100, 100], "run": [0, 1, 0, 1]})
    harmed = runs.assign(best_test_risk=[0.5, 0.6, 0.7, 0.8])
    assert _more_data(harmed).startswith("More data does not help")
    mixed = runs.assign(best_test_risk=[0.5, 0.6, 0.7, 0.3])
    assert _more_data(mixed).startswith("The data cannot tell")


def test_biases_are_the_default_and_two_levels_get_an_error_rate():
    x = np.random.default_rng(0).standard_normal(400)
    frame = pd.DataFrame({"x": x, "far": np.where(np.abs(x) > 0.7, "yes", "no")})
    rates = [
        bo.sweep(frame, "far", width="inf", sizes=300, **more).summary.end_error_rate.mean()
        for more in ({}, {"bias": False})
    ]
    assert rates[0] < 0.05 < 0.15 < rates[1]


def test_the_linear_baseline_is_scikit_learns():
    data = bo.load_split("wine", 100)
    fitted = LinearRegression().fit(data.x_train, data.y_train).predict(data.x_test)
    assert linear_risk(data) == pytest.approx(np.mean((fitted - data.y_test) ** 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [[0.2], [0.1, 0.3]])
def test_a_narrow_serif_figure_keeps_its_axes_legend_and_stars(noise, tmp_path, figures):
    """A missing sign and a collapsed layout each raise a warning."""
    (style := tmp_path / "paper.mplstyle").write_text("font.family: STIXGeneral\nfont.size: 9\n")
    options = {"style": str(style), "figure_width": 3.25, "title": False, "noise": noise}
    bo.sweep("sphere", width="inf", out=tmp_path / "out", **options)
    with Image.open(tmp_path / "out/figure.png") as picture:
        assert picture.width == int(3.25 * 150)
    assert not figures[0].get_suptitle()
    for axes in figures[0].axes:
        legend = axes.get_legend().get_window_extent()
        assert axes.get_position().width > 0.6
        assert figures[0].bbox.contains(*legend.min) and figures[0].bbox.contains(*legend.max)  # noqa: PT018
        assert re.match(r"STIX", axes.xaxis.label.get_fontname())


@pytest.mark.parametrize(
    ("options", "draws"),
    [
        ({"sizes": [1000]}, 3),
        ({"sizes": [1000], "width": 200_000}, 2),
        ({"sizes": [1000], "width": 750_000}, 1),
        ({"sizes": [1000], "seeds": 2}, 1),
        ({"sizes": [15_000], "model": "krr"}, 2),
        ({"sizes": [25_000], "model": "krr"}, 1),
    ],
)
def test_dear_draws_are_fewer(options, draws):
    assert prepare(Options(data="sphere", **options)).options.draws == draws
