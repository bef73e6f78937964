import subprocess

import certifi
import numpy as np
import pytest
from mock_uci import MockUci

from benign_overfitting.data.download import download
from benign_overfitting.data.prepare import sphere, split_table
from benign_overfitting.data.uci import TABLES
from benign_overfitting.errors import BenignError

ABALONE = TABLES["abalone"]


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_both_sources_give_one_table(table, uci):
    bundled = table.read()
    np.testing.assert_allclose(download(table, uci.api_url, 5, 1), bundled, rtol=1e-14)
    assert len(np.unique(bundled, axis=0)) == table.distinct_rows


@pytest.mark.parametrize(
    ("stage", "fault", "cause", "requests"),
    [
        ("api", "502", "HTTP 502", 2),
        ("csv", "502", "HTTP 502", 2),
        ("api", "stall", "stalled for 0.5 seconds", 2),
        ("csv", "stall", "stalled for 0.5 seconds", 2),
        ("api", "html", "an HTML page instead of JSON", 2),
        ("csv", "html", "an HTML page", 2),
        ("csv", "cut", "truncated", 2),
        ("csv", "cut silently", r"truncated: it has 2,0\d\d whole rows of 4,177", 1),
        ("csv", "changed", "has changed", 1),
    ],
)
def test_a_failed_download_names_its_cause(uci, stage, fault, cause, requests):
    uci.fail(stage, fault)
    with pytest.raises(BenignError, match=cause):
        download(ABALONE, uci.api_url, timeout=0.5, attempts=2)
    assert uci.requests.count(stage) == requests


def test_a_passing_failure_is_retried(uci):
    uci.fail("csv", "502", times=2)
    assert download(ABALONE, uci.api_url, timeout=1, attempts=3).shape == (4177, 8)


@pytest.fixture
def pem(tmp_path):
    pem = tmp_path / "self-signed.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -days 1"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    return pem


@pytest.mark.parametrize("store", ["system", "certifi"])
def test_either_store_of_certificates_will_do(pem, store, monkeypatch):
    if store == "system":
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    else:
        monkeypatch.setattr(certifi, "where", lambda: str(pem))
    with MockUci(pem) as server:
        assert len(download(ABALONE, server.api_url, 2, 1)) == ABALONE.rows


def test_a_bad_certificate_and_a_closed_port(uci, pem):
    with MockUci(pem) as untrusted:
        uci.csv_root = untrusted.root
        for url in (untrusted.api_url, uci.api_url):
            with pytest.raises(BenignError, match=r"attempt 1 of 3: .*certificate is not trusted"):
                download(ABALONE, url, 2, 3)
    with pytest.raises(BenignError, match="could not be reached"):
        download(ABALONE, untrusted.api_url, 0.5, 1)


def test_figure_2s_protocol():
    table = ABALONE.read()
    split = split_table(table, 1000, shuffle=False, test_rows=None, standardise="table", seed=0)
    standard = (table - table.mean(axis=0)) / table.std(axis=0)
    np.testing.assert_allclose(split.x_train, standard[:1000, :7])
    np.testing.assert_allclose(split.y_test, standard[1000:, 7])


def test_one_unit_serves_every_n_and_never_comes_from_test_rows():
    table = np.column_stack([np.full(50, 0.1), np.random.default_rng(0).normal(3, 2, (50, 2))])
    protocol = {"shuffle": False, "test_rows": 10, "standardise": "train", "seed": 0}
    small, large = (split_table(table, n, **protocol) for n in (5, 40))
    np.testing.assert_array_equal(small.y_test, large.y_test)
    np.testing.assert_allclose(large.x_train.std(axis=0), [0, 1], atol=1e-12)
    table[40:] = 99
    np.testing.assert_array_equal(split_table(table, 5, **protocol).x_train, large.x_train[:5])
    with pytest.raises(BenignError, match="at most 40"):
        split_table(table, 41, **protocol)


@pytest.mark.parametrize("unit", [1e-300, 1e-170, 1e-20, 1e140])
def test_a_standardised_table_does_not_depend_on_its_unit(unit):
    table = np.random.default_rng(0).normal(3, 2, (50, 2))
    protocol = {"shuffle": False, "test_rows": 10, "standardise": "train", "seed": 0}
    plain, scaled = (split_table(values, 40, **protocol) for values in (table, table * unit))
    np.testing.assert_allclose(scaled.x_test, plain.x_test)
    np.testing.assert_allclose(scaled.y_train, plain.y_train)


def test_samples_and_noise_are_nested_and_spare_the_test_set():
    small, large = (sphere(n, 3, seed=4).with_noise(0.2, seed=4) for n in (10, 5000))
    np.testing.assert_array_equal(small.x_train, large.x_train[:10])
    np.testing.assert_array_equal(small.y_train, large.y_train[:10])
    assert np.std(large.y_train - large.x_train[:, 2]) == pytest.approx(0.2, rel=0.03)
    np.testing.assert_array_equal(large.y_test, large.x_test[:, 2])


def test_the_lattice_integrates_the_sphere():
    x = sphere(1, 3, seed=0).x_test
    np.testing.assert_allclose(np.mean(x**4, axis=0), 1 / 5, rtol=1e-4)
