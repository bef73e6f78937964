"""The ``benign`` command's arguments. Each command's code loads only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from benign_overfitting.cli.failures import reported

_SWEEP_OPTIONS = {
    "--target COLUMN": "the column to predict: its name, its position from 1, or -1 for the last",
    "--features A,B": "the input columns (default: all that hold numbers or a category)",
    "--exclude A,B": "columns to leave out",
    "--categorical A,B": "columns to one-hot encode although they hold numbers or many levels",
    "--sizes N,N": "training sizes (default: all training rows, and three halvings)",
    "--test-rows N": "rows held out for testing (default: a fifth, at most 5000)",
    "--noise S,S": "deviation of the noise added to standardised training targets; several give "
    "a panel each (default: 0.2)",
    "--seeds COUNT": "how many initialisations to train (default: 1)",
    "--draws COUNT": "how many times to draw the split and the noise anew (default: 3, or fewer "
    "where that is slow)",
    "--dim D": "the dimension of the sphere (default: 3)",
    "--kernel ntk|laplace|gaussian": "the kernel of --model krr (default: ntk)",
    "--style FILE": "a matplotlib style file for the figure",
    "--figure-width INCHES": "the figure's width",
    "--seed SEED": "seed of the shuffle, noise and first initialisation (default: 0)",
    "--model network|krr": "descent or kernel ridge regression (default: network)",
    "--width M": "the network's width, even, or inf for its kernel (default: 10000)",
    "--iterations T": "steps of descent (default: 10000, and on to 100000 until the crossing is "
    "confirmed)",
    "--max-iterations T": "go past --iterations, up to T, until a crossing is confirmed",
    "--learning-rate RATE": "the step size (default: 0.1, or less if stability needs it)",
    "--method leap|step": "cover many iterations with one update, or take each (default: leap)",
    "--device DEVICE": "cpu, or a torch device such as cuda (default: cpu)",
    "--backend torch": "use PyTorch on the CPU too (default: Numba there)",
    "--decimal MARK": "the file's decimal mark, . or , (default: as its cells show)",
    "--sheet NAME": "the worksheet (default: the one that has the target)",
    "--settings FILE": "repeat the sweep that wrote this settings.json, with any other option as a "
    "change to it",
    "--out DIR": "the folder for the results (default: sweep-NAME, after DATA)",
}


def _command(commands: Any, name: str, text: str, **more: Any) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=text, description=text, allow_abbrev=False, **more
    )
    return parser


def _sweep(commands: Any) -> None:
    text = "Draw risk curves and their crossings for growing n, on any table."
    add = _command(commands, "sweep", text, argument_default=argparse.SUPPRESS).add_argument
    add(
        "data",
        nargs="?",
        metavar="DATA",
        help="a text table, or an Excel, Parquet or ARFF file, which may be compressed; "
        "abalone, wine or sphere; or uci:ID",
    )
    for usage, explanation in _SWEEP_OPTIONS.items():
        flag, metavar = usage.split()
        add(flag, metavar=metavar, help=explanation)
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the table's first row holds names (default: as its cells show)",
    )
    switch = argparse.BooleanOptionalAction
    add(
        "--bias",
        action=switch,
        help="whether neurons have biases (default: yes, but not on the sphere)",
    )
    add("--title", action=switch, help="whether the figure has a title (default: yes)")
    add("--drop-incomplete", action="store_true", help="leave out rows that lack a value")
    add("--overwrite", action="store_true", help="replace the results that DIR already holds")


def _folders(commands: Any, name: str, text: str) -> argparse.ArgumentParser:
    parser = _command(commands, name, text)
    parser.add_argument("built", type=Path, metavar="BUILT", help="the folder of built figures")
    parser.add_argument("reference", type=Path, metavar="REFERENCE", help="the folder of baselines")
    text = "just these, such as figure2 (default: the project's, and any other with a baseline)"
    parser.add_argument("--only", nargs="+", metavar="NAME", help=text)
    return parser


def _checks(commands: Any) -> None:
    text = "Compare figures with their baselines. Exit status 1 means that one differs."
    add = _folders(commands, "diff", text).add_argument
    add("--numbers-only", action="store_true", help="skip pictures, as under another matplotlib")
    add(
        "--page",
        type=Path,
        metavar="FILE",
        help="where a failure is shown (default: BUILT/diff.html)",
    )
    add = _folders(commands, "accept", "Make the built figures the new baselines.").add_argument
    add("--page", type=Path, metavar="FILE", help="a Markdown page whose ledger is to be rewritten")
    text = "List the rules, settings, seeds, hashes and versions behind a figure."
    add = _command(commands, "provenance", text).add_argument
    add("figure", type=Path, metavar="FIGURE", help="a built file, or a name such as figure2")
    add("--json", action="store_true", help="print the whole record, with the source files' hashes")


def _assumptions(commands: Any) -> None:
    text = "Say what the paper's Assumptions 1 to 3 demand, and which of them a run meets."
    add = _command(commands, "assumptions", text).add_argument
    add("--dim", type=int, required=True, help="the input dimension d")
    add("--epsilon", type=float, required=True, help="the accuracy ε, between 0 and 1")
    add("--delta", type=float, required=True, help="the probability of failure δ, between 0 and 1")
    add("--order", type=int, default=1, help="the target's harmonic order (default: 1, f* = x_d)")
    add("--constant", type=float, default=1.0, help="the paper's unstated constant C (default: 1)")
    add("--n", type=float, help="a run's sample size")
    add("--width", "--m", type=float, help="a run's width m")
    add("--gamma", type=float, help="a run's ridge parameter γ")


def build_parser() -> argparse.ArgumentParser:
    """The parser of all commands."""
    parser = argparse.ArgumentParser(
        prog="benign", description="A replication of 'A Classical View on Benign Overfitting'."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _sweep(commands)
    text = "Build the figures in this folder. Other arguments, such as `paper`, go to Snakemake."
    add = _command(commands, "figures", text).add_argument
    add("--quick", action="store_true", help="run the whole graph small, into figures/quick")
    _checks(commands)
    _assumptions(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    """Run one command and exit with its status."""
    # A notebook exports its own backend, which matplotlib cannot import in another environment.
    os.environ.pop("MPLBACKEND", None)
    parser = build_parser()
    known, rest = parser.parse_known_args(argv)
    arguments = vars(known)
    name = arguments.pop("command")
    if name == "figures":
        arguments["snakemake"] = rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    with reported(f"benign {name}"):
        sys.exit(import_module(f"benign_overfitting.cli.{name}").run(**arguments))
