"""Every setting is checked, and none is ignored."""

from pathlib import Path

import pytest
import yaml
from snakemake import cli
from snakemake.utils import available_cpu_count

from benign_overfitting import InputError
from benign_overfitting.claims.ledger import all_claims
from benign_overfitting.files import paper_config
from benign_overfitting.identity import key
from benign_overfitting.workflow import resources
from benign_overfitting.workflow.settings import parse_settings


def figures(**changes):
    config = paper_config()
    for name, value in changes.items():
        config[name] = config.get(name, {}) | value if isinstance(value, dict) else value
    return parse_settings(config).figures


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"widht": 5}, "widht: unknown key"),
        ({"figure_robustnes": {"noise": 0.3}}, "figure_robustnes: unknown key"),
        ({"figure2": {"size": [5]}}, "figure2.size: unknown key"),
        ({"figure4": {"width": 751}}, "751 is odd"),
        ({"figure2": {"sizes": [4177]}}, "figure2: n = 4,177 is beyond the data"),
        ({"figure8": {"sizes": [3001]}}, "at most 3,000"),
        ({"figure2": {"sizes": [5, 5]}}, "listed twice"),
        ({"figure2": {"noise": [0.1, 0.2]}}, "one noise level"),
        ({"figure5": {"repeats": "figure_sgd"}}, "must be a figure of curves"),
        ({"figure_krr": {"sizes": {"sphere": [500_000]}}}, "limit of 100,000"),
        ({"learning_rate": float("nan")}, "finite"),
        ({"figure2": {"draws": True}}, "figure2.draws: it must be a number"),
        ({"figure6": {"noise": [True]}}, "figure6.noise.0: it must be a number"),
        ({"figure2": {"iterations": "25e-1"}}, "figure2.iterations: .* valid integer"),
        ({"output": "figures/reference"}, "holds baselines"),
        ({"own_data": {"krr": {"data": "wine"}}}, "figure_krr exists"),
    ],
)
def test_a_bad_config_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        figures(**changes)


def test_whole_numbers_may_have_an_exponent():
    typed = yaml.safe_load("{width: 1e5, sizes: [1e3, 2E3, 3.0e+3], max_iterations: 2e6}")
    assert figures(figure2=typed)["figure2"] == figures()["figure2"]


def test_standardise_train_gives_every_n_one_test_set():
    abalone = {"table": "abalone", "shuffle": False, "test_rows": None, "standardise": "train"}
    figure = figures(datasets={"abalone": abalone})["figure2"]
    assert {run.data.test_rows for run in figure.runs} == {4177 - 3000}


def test_the_figures_have_the_papers_widths_and_share_runs():
    found = figures(learning_rate="1e-1")
    widths = {"figure2": 100_000, "figure4": 750_000, "figure6": 10_000, "figure8": 100_000}
    assert all(run.model.width == widths[name] for name in widths for run in found[name].runs)
    assert set(found["figure2"].runs) < set(found["figure7"].runs)
    assert len(found["figure5"].runs) == 50


@pytest.mark.parametrize(("device", "gpus"), [("cpu", 0), ("cuda", 1)])
def test_only_jobs_that_use_a_gpu_ask_for_one(device, gpus):
    found = figures(device=device)
    asked = [
        resources.for_part(found[name].parts[0]).gpu for name in ("figure_width", "figure_sgd")
    ]
    assert asked == [gpus, 0]


def test_own_data_inherits_what_its_entry_leaves_open():
    shared = {"device": "cuda", "method": "step", "seed": 7, "learning_rate": 0.05}
    entries = {"a": {}, "b": {"seed": 0, "method": "leap"}, "c": {"model": "krr"}}
    own_data = {name: {"data": "wine"} | entry for name, entry in entries.items()}
    a, b, c = (figures(**shared, own_data=own_data)[f"figure_{name}"].sweep for name in entries)
    assert a.model_dump(include=set(shared)) == shared
    assert (b.seed, b.method, b.learning_rate) == (0, "leap", 0.05)
    assert (c.seed, c.learning_rate) == (7, None)
    assert figures(own_data=own_data)["figure_a"].sweep.learning_rate is None


ON_THE_SPHERE = {"figure1", "figure_robustness", "figure_width", "figure_scaling"}


@pytest.mark.parametrize(
    ("changes", "studies"),
    [
        ({"learning_rate": 0.05}, ON_THE_SPHERE | {"figure_bounds", "figure_random_labels"}),
        ({"datasets": {"sphere": {"dim": 4, "test_rows": 4000}}}, ON_THE_SPHERE),
        (
            {"datasets": {"sphere": {"dim": 3, "test_rows": 99}}},
            ON_THE_SPHERE | {"figure_random_labels", "figure_bounds"},
        ),
    ],
)
def test_shared_settings_reach_the_studies(changes, studies):
    before, after = figures(), figures(**changes)
    assert {name for name in before if key(before[name].parts) != key(after[name].parts)} == studies


def test_claims_name_the_data_that_was_run():
    drawn = figures(figure2={"data": "wine"})["figure_draws"].options["experiments"]
    names = [claim.claim for claim in all_claims(drawn, []) if claim.source == "Section 4.3"]
    assert len(names) > 5
    assert all(name.startswith("Wine") for name in names)


def test_draws_have_new_samples_and_keep_one_test_set_where_asked():
    found = figures(figure4={"draws": 3})
    assert [(run.seed, run.model.seed) for run in found["figure4"].runs[:3]] == [
        (0, 0),
        (1, 1),
        (2, 2),
    ]
    drawn = {
        labels["experiment"]: run.data for job in found["figure_draws"].jobs for labels, run in job
    }
    assert drawn["figure2"] == found["figure2"].runs[0].data
    assert (drawn["figure2_one_test_set"].test_rows, drawn["figure2_one_test_set"].shuffle) == (
        1177,
        False,
    )
    assert (drawn["figure2_shuffled"].test_rows, drawn["figure2_shuffled"].shuffle) == (1177, True)


def test_draws_that_differ_only_in_their_test_set_share_a_job():
    figure, together = figures()["figure_draws"], {}
    for job, (runs, labels) in zip(figure.jobs, figure.processes, strict=True):
        assert [(own, runs[at]) for at, own in labels.items()] == job
        together.setdefault(tuple(runs), set()).add(job[0][0]["experiment"])
    shared = [names for names in together.values() if len(names) > 1]
    assert shared == [{"figure2", "figure2_one_test_set"}] * 3  # a batch for each n


@pytest.mark.parametrize(
    ("given", "files", "cores"),
    [
        ("--configfile=a.yaml -j 1", ["a.yaml"], (None, 1)),
        ("paper --configfiles a.yaml b.yaml -c1", ["a.yaml", "b.yaml"], (1, None)),
        ("-n", [], (available_cpu_count(), None)),
    ],
)
def test_benign_figures_keeps_the_users_files_and_cores(benign, monkeypatch, given, files, cores):
    calls = []
    monkeypatch.setattr(cli, "main", calls.append)
    benign("figures", "--quick", *given.split())
    parsed = cli.get_argument_parser().parse_args(calls[0])
    assert [Path(file).name for file in parsed.configfile] == ["quick.yaml", *files]
    assert (parsed.cores, parsed.jobs) == cores
