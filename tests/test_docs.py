"""The examples in the README and the docs, as they stand there."""

import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from project import ROOT

from benign_overfitting.analysis.paper import PRINTED_CROSSINGS
from benign_overfitting.analysis.summaries import landmarks
from benign_overfitting.claims.estimates import Estimate
from benign_overfitting.cli.main import build_parser
from benign_overfitting.data.uci import TABLES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, benign, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wine = TABLES["wine"]
    pd.DataFrame(wine.read()[:250], columns=wine.columns).to_csv("wines.csv", index=False)
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
    names = {}
    for code in blocks(page, "python"):
        exec(code, names)
    workflow = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--dry-run"]
    for config in blocks(page, "yaml"):
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(yaml.safe_load(config)))
        subprocess.run([*workflow, "--configfile", "mine.yaml"], check=True, capture_output=True)
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        if program == "benign" and words[0] in ("sweep", "assumptions"):
            assert benign(*words)[0] == 0, line
        elif program == "benign":  # these need the full build, which `make check` makes
            assert words[0] == "figures" or build_parser().parse_args(words)
        elif program == "snakemake" and "slurm" not in line:  # tests/slurm.sh runs that one
            words = [ROOT / word if word.startswith("workflow/") else word for word in words]
            subprocess.run([*workflow, *words], check=True, capture_output=True)
        elif program == "make":
            subprocess.run(["make", "-n", *words], cwd=ROOT, check=True, capture_output=True)


def test_the_report_has_todays_floors():
    report = (ROOT / "docs/replication.md").read_text()
    table = pd.read_csv(ROOT / "figures/reference/figure_scaling.csv")
    ratios = table.set_index(["model", "dim", "n"]).ratio.sort_index()
    for dim, n in table[table.model == "ridge"].groupby("dim").n.max().items():
        found = Estimate.of(ratios["ridge", dim, n])
        predicted, limit = ratios["predicted", dim, n].item(), ratios["limit", dim].item()
        measured = f"{found.mean:.3f} | {found.low:.3f} to {found.high:.3f}"
        assert f"| {dim} | {n:,.0f} | {measured} | {predicted:.3f} | {limit:.3f} |" in report


def test_the_readme_has_todays_figure_2():
    readme = (ROOT / "README.md").read_text()
    for row in landmarks(pd.read_csv(ROOT / "figures/reference/figure2.csv"), ["n"]).itertuples():
        iteration, risk = PRINTED_CROSSINGS.get(row.n, (None, None))
        printed = f"{iteration:,} | {risk}" if iteration else "– | –"
        assert f"| {row.n:,} | {row.iteration:,.0f} | {row.risk:.3f} | {printed} |" in readme
