"""python benchmarks/run.py [SECTION ...]: Markdown tables of ratios from one run. Needs Linux.

Peers are timed for a few steps, and their totals are extrapolated.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from itertools import product, starmap
from pathlib import Path

import numba
import numpy as np
import peers
import torch
from measure import ROOT, best, fresh, main, problem, release, seconds, table, watched
from search import share_of_promise

import benign_overfitting as bo
from benign_overfitting.data.uci import TABLES
from benign_overfitting.experiment import Training
from benign_overfitting.files import paper_config
from benign_overfitting.models.leaps import default_tolerance
from benign_overfitting.models.ntk import tangent_kernel
from benign_overfitting.models.passes import open_passes
from benign_overfitting.models.sensitivity import latitude
from benign_overfitting.models.state import State
from benign_overfitting.plots.style import GUIDE, panels, theme
from benign_overfitting.workflow.settings import parse_settings

PAPER_RUN, ITERATIONS = ("abalone", 3000, 100_000), 100_000
DIMS = 2, 3, 11, 30, 100
SHAPES = [
    (25, 512),
    (1000, 512),
    (10_000, 512),
    (25, 20_000),
    (1000, 20_000),
    (10_000, 100_000),
    (25, 1_000_000),
    (10_000, 1_000_000),
]
OURS = "our `step`"
ERRORS = "Case", "Iterations", "Speed over `step`", "Worst error over the promise"
THREADS = numba.get_num_threads()


def our_step(network, data):
    passes = open_passes(network.hidden, network.output, data.x_train, 10**9, "cpu", "numba")
    state = State(passes, data, 0.1)

    def step():
        risk = state.residual @ state.residual / data.n
        state.step()
        return risk

    return step


def race(network, data, budget):
    """Seconds a step, for us and for each peer, which must show that it takes the same step.

    All take turns, so that a slow spell of the machine falls on each alike.
    """
    makers = {OURS: our_step} | peers.available(network, data, THREADS)
    steps, times, falls = {}, {}, {}
    for name, make in makers.items():
        torch.set_num_threads(THREADS)
        steps[name] = make(network, data)
        first = steps[name]()
        times[name], second = seconds(steps[name])
        falls[name] = first - second
        # At the largest widths, the peers' float32 weights round away 2% of the fall in risk.
        np.testing.assert_allclose(falls[name], falls[OURS], rtol=0.05, err_msg=name)
    for _ in range(3):
        for name, step in steps.items():
            if times[name] < 10 * budget:
                torch.set_num_threads(THREADS)
                times[name] = min(times[name], best(step, budget))
    return times.pop(OURS), times


def one_run():
    """The paper-size run against every peer."""
    network, data = problem(*PAPER_RUN)
    ours, times = race(network, data, budget=0.7)
    fastest = min(times.values())
    numba.set_num_threads(1)
    alone = best(our_step(network, data), 2)
    numba.set_num_threads(THREADS)
    runs = [fresh(*PAPER_RUN, ITERATIONS) for _ in range(3)]
    leap, updates, peak = sorted(runs)[1]
    rows = [
        (name, f"{t * 1e3:,.1f}", f"{t * ITERATIONS:,.0f}, extrapolated", f"{fastest / t:.2f}")
        for name, t in (times | {OURS: ours}).items()
    ]
    total = f"{leap:.2f}, measured", f"{fastest * ITERATIONS / leap:,.0f}"
    header = "Method", "ms a step", "Seconds for the run", "Speed over the fastest peer"
    table(header, [*rows, ("our `leap`", "", *total)])
    torch.set_num_threads(THREADS)
    matrix = np.ones((2048, 2048), np.float32)
    products = (partial(np.matmul, matrix, matrix), partial(torch.mm, *[torch.tensor(matrix)] * 2))
    rate = 2 * 2048**3 / min(best(multiply, 1) for multiply in products)
    print(f"\n{THREADS} threads: {alone / ours:.2f} × one. leap: {updates} updates, {peak:.0f} MB.")
    for name, (net, split) in (
        ("this run", (network, data)),
        ("d = 30", problem(30, 3000, 20_000)),
    ):
        dense = 6 * split.n * net.hidden.size / best(our_step(net, split), 1)
        print(f"Passes, {name}: {dense / 1e9:.0f} GFLOP/s if every pair counts,", end=" ")
        print(f"{dense / rate:.0%} of the float32 matrix product's {rate / 1e9:.0f}.")


def wide():
    """Corners and middles of the range of d, m and n."""

    def entry(dim, n, width):
        network, data = problem(dim, n, width)
        step, times = race(network, data, budget=0.1)
        # Runs of about a third of a second: short runs are where a leap's set-up weighs most.
        iterations = int(np.clip(0.3 / step, 4, 20_000))
        run = partial(bo.train, network, data, iterations, checkpoints=[])
        rounds = [
            [seconds(partial(run, method=method))[0] for method in ("step", "leap")]
            for _ in range(3 if step < 0.5 else 1)
        ]
        stepped, leaped = np.min(rounds, axis=0)
        return f"{min(times.values()) / step:.1f} / {leaped / stepped:.2f}"

    print("\nEach entry: the fastest peer's step over ours / leap's time over step's.")
    rows = ([f"{n:,}", f"{m:,}", *(entry(dim, n, m) for dim in DIMS)] for n, m in SHAPES)
    table(["n", "m", *(f"d = {dim}" for dim in DIMS)], rows)


def avx2():
    """The same shapes, with us and every peer held to AVX2."""
    limits = {
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2",
        "ATEN_CPU_CAPABILITY": "avx2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "OPENBLAS_CORETYPE": "Haswell",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        # YNNPACK, XLA's first choice for products, ignores the limit.
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2 --xla_cpu_experimental_ynn_fusion_type=",
    }
    command = [sys.executable, "-c", "import run; run.wide()"]
    subprocess.run(command, cwd=Path(__file__).parent, env=os.environ | limits, check=True)


def scale():
    """Ten times the sample size, on the sphere with d = 7."""
    results = {n: sorted(fresh(7, n, 10_000, 10_000) for _ in range(3))[1] for n in (3000, 30_000)}
    rows = [(f"{n:,}", f"{t:.2f}", updates, f"{mb:.0f}") for n, (t, updates, mb) in results.items()]
    table(("n", "Seconds", "Updates", "Peak MB"), rows)


def accuracy():
    """Error against time, across tolerances, on draws that the defaults were not set on."""
    cases = {
        "Abalone, n = 600, m = 10,000": (("abalone", 600, 10_000, 11), 30_000),
        "Wine, n = 300, m = 2,048": (("wine", 300, 2048, 12), 30_000),
        "Sphere d = 3, n = 150, m = 50,000": ((3, 150, 50_000, 13), 50_000),
        "Sphere d = 5, n = 200, m = 512": ((5, 200, 512, 14), 50_000),
    }
    rows = []
    with theme():
        figure, (axes,) = panels(1, 1, "Leaps against step-by-step descent", (6.6, 4.4))
        for name, (case, iterations) in cases.items():
            network, data = problem(*case)
            run = partial(bo.train, network, data, iterations)
            usual = default_tolerance(network.width, latitude(data))
            stepped, steps = seconds(partial(run, method="step"))
            points = {}
            for factor in (0.5, 1, 2, 4, 8, 16):
                elapsed, leap = seconds(partial(run, tolerance=factor * usual))
                points[factor] = elapsed / stepped, share_of_promise(leap, steps)
            (line,) = axes.plot(*zip(*points.values(), strict=True), ".-", label=name)
            axes.plot(*points[1], "o", color=line.get_color(), markersize=9)
            rows.append((name, f"{iterations:,}", f"{1 / points[1][0]:.1f}", f"{points[1][1]:.2f}"))
        axes.axhline(1, label="the promise: 0.5% + 1e-5", **GUIDE)
        axes.set(xscale="log", yscale="log", ylabel="Worst error over the promise")
        axes.set(xlabel="Time over step's (large dot: the default tolerance)")
        figure.legend(loc="outside lower center", ncols=2)
        figure.savefig(Path(__file__).parents[1] / "docs/error-against-time.png")
    table(ERRORS, rows)


def against_steps(figure, n, noise):
    """One run of a figure, and the same with every step until its ★ and its trough are past."""
    runs = parse_settings(paper_config()).figures[f"figure{figure}"].runs
    (experiment,) = (run for run in runs if (run.n, run.noise) == (n, noise))
    data = experiment.split(*(TABLES[name].read() for name in experiment.data.tables))
    leaps = experiment.model.fit(data)
    times = leaps.curves["iteration"]
    end = int(times[times > max(leaps.crossing.iteration, leaps.trough.iteration)].min())
    plain = {"iterations": end, "max_iterations": None, "training": Training(method="step")}
    steps = experiment.model.model_copy(update=plain).fit(data)
    stars = (f"{run.crossing.iteration:,.0f}, {run.crossing.risk:.4f}" for run in (leaps, steps))
    return figure, f"{n:,}", noise, *stars, f"{end:,}", f"{share_of_promise(leaps, steps):.2f}"


def crossings():
    """Each ★ of Figure 2, and the latest of Figures 4, 6 and 8, by leaps and by plain steps."""
    cases = [(2, n, 0.2) for n in (1000, 2000, 3000)]
    cases += [(4, 400, 0.2), (6, 3000, 0.3), (8, 2000, 0.2)]
    header = "Figure", "n", "σ", "★ by `leap`", "★ by `step`", "Steps", ERRORS[-1]
    table(header, starmap(against_steps, cases))


def paper():
    """`paper` from nothing, and one paper-size run, beside release 0.1.0."""
    if not find_spec("seaborn"):
        print("\nRelease 0.1.0 draws with seaborn, which is not installed: untimed.")
        return
    build = [Path(sys.executable).with_name("benign"), "figures", "paper"]
    rows = {}
    with release() as (_, old), tempfile.TemporaryDirectory() as scratch:
        for name, env in {"Release 0.1.0": old, "Today": dict(os.environ)}.items():
            (folder := Path(scratch) / name).mkdir()
            # The first of these also compiles the loops.
            alone = sorted(fresh(*PAPER_RUN, ITERATIONS, **env)[0] for _ in range(4))[1]
            rows[name] = *watched(build, folder, env), alone
    header = "Code", "Seconds for `paper`", "Peak MB, all processes", "Seconds for one run"
    table(
        header,
        ((name, f"{t:.0f}", f"{mb:,.0f}", f"{one:.2f}") for name, (t, mb, one) in rows.items()),
    )
    old, new = rows.values()
    print(f"\n`paper` is {old[0] / new[0]:.2f} times as fast, and the run {old[2] / new[2]:.2f}.")


def one_figure():
    """Figure 2 from its cached runs: its table, its pictures and their copies, eleven times."""
    snakemake = [Path(sys.executable).with_name("snakemake"), "--snakefile", ROOT / "Snakefile"]
    commands = {
        "`snakemake`": [*snakemake, "--cores", "all"],
        "`benign figures`": [Path(sys.executable).with_name("benign"), "figures"],
    }
    with tempfile.TemporaryDirectory() as folder:

        def rebuild(command):
            for made in ("results/tables", "results/pictures", "figures"):
                shutil.rmtree(Path(folder, made), ignore_errors=True)
            run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
            return seconds(partial(run, [*command, "figure2"]))[0]

        rebuild(commands["`snakemake`"])  # trains
        times = np.array([list(map(rebuild, commands.values())) for _ in range(11)])
    spans = np.percentile(times, [50, 0, 100], axis=0).round(1)
    table(("Command", "Median seconds", "Least", "Most"), zip(commands, *spans, strict=True))


def workflow(folder=None):
    """Builds from nothing on all cores, each on top of the one before, and the command line."""
    benign = Path(sys.executable).with_name("benign")
    build = [benign, "figures"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(folder or scratch)

        def rows():
            for name, command in {
                "`paper`": [*build, "paper"],
                "then `lecture`": [*build, "lecture"],
                "then the rest of `all`": [*build, "all"],
                "the quick config": [*build, "--quick", "--directory", Path(scratch) / "quick"],
            }.items():
                elapsed, peak = watched(command, folder)
                yield name, f"{elapsed:.0f}", f"{peak:,.0f}"

        table(("Build", "Seconds", "Peak MB, all processes"), rows())
    helping = best(partial(subprocess.check_output, [benign, "--help"]))
    importing = best(
        partial(subprocess.check_call, [sys.executable, "-c", "import benign_overfitting"])
    )
    print(f"\n`benign --help`: {helping:.2f} s. `import benign_overfitting`: {importing:.2f} s.")


def sweeps():
    """`benign sweep` with default options, on a synthetic table of 20 columns."""
    benign, rng = Path(sys.executable).with_name("benign"), np.random.default_rng(0)

    def row(rows, model):
        x = rng.standard_normal((rows, 20))
        y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + 0.3 * rng.standard_normal(rows)
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(f"{folder}/table.csv", np.column_stack([x, y]), "%.5f", ",")
            command = [benign, "sweep", "table.csv", "--target", "21", "--model", model]
            elapsed, peak = watched(command, folder)
        return f"{rows:,}", model, f"{elapsed:.0f}", f"{peak:,.0f}"

    cases = product((5000, 50_000), ("network", "krr"))
    table(("Rows", "Model", "Seconds", "Peak MB"), starmap(row, cases))


def gpu():
    """The run on a GPU, beside eager PyTorch on the same card."""
    if not torch.cuda.is_available():
        print("\nNo GPU: untimed.")
        return
    network, data = problem(*PAPER_RUN)
    eager = best(peers.eager(network, data, "cuda"), 2)
    runs = [seconds(partial(bo.train, network, data, ITERATIONS, device="cuda")) for _ in range(3)]
    leap, on_cpu = statistics.median(t for t, _ in runs), bo.train(network, data, ITERATIONS).curves
    gap = (runs[0][1].curves / on_cpu - 1).abs().max(axis=None)
    print(
        f"\n{torch.cuda.get_device_name()}: leap {leap:.2f} s, within {gap:.2%} of the CPU's risks;"
    )
    print(f"eager PyTorch {eager * ITERATIONS:,.0f} s, extrapolated.")
    data, gammas = problem(11, 20_000, 2)[1], np.geomspace(10, 1e-8, 91)
    ridge = best(partial(bo.kernel_ridge, data, gammas, device="cuda"))
    on_cpu = best(partial(bo.kernel_ridge, data, gammas))
    gram = tangent_kernel(torch, *[torch.tensor(data.x_train, device="cuda")] * 2)
    eigh = seconds(lambda: torch.linalg.eigh(gram)[0].cpu())[0]
    print(
        f"Ridge at n = 20,000: {ridge:.2f} s, {on_cpu:.2f} s on the CPU; torch's eigh {eigh:.1f} s."
    )


if __name__ == "__main__":
    training = one_run, wide, avx2, scale, accuracy, crossings
    main([*training, paper, one_figure, workflow, sweeps, gpu], __doc__)
