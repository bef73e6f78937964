"""The parts, titles and captions of the figures that go beyond the paper's."""

from collections.abc import Iterator
from typing import Any

from benign_overfitting.files import fingerprint
from benign_overfitting.pipeline import paths
from benign_overfitting.pipeline.figure import Figure, Group, Part
from benign_overfitting.pipeline.settings import Settings

# figure → (the name of its modules in studies/ and plots/, group, title, caption)
_STUDIES: dict[str, tuple[str, Group, str, str]] = {
    "figure1": (
        "regimes", "Replication", "The paper's Figure 1, measured",
        "The four regimes that the paper sketches, from runs on the sphere and on a linear model.",
    ),
    "figure_robustness": (
        "robustness", "Replication", "Crossings under other splits and draws, at infinite width",
        "Medians with bands from the 10th to the 90th percentile, the share of each status, and "
        "the readings of the protocol that we tried against the paper's two printed crossings.",
    ),
    "figure_scaling": (
        "scaling", "Replication", "Do both risks vanish together? The sphere, at infinite width",
        "The least ε that meets Definition 1 along a run, over the noise variance. Lines are means "
        "and bands span the draws.",
    ),
    "figure_spectrum": (
        "spectrum", "Replication", "The kernel's spectrum, and Lemmas 16 and 17",
        "Eigenvalues by closed form, by quadrature and as printed; the Gram matrix's spectrum; its "
        "least eigenvalue against Lemma 17(ii); and other lemmas' quantities over their bounds.",
    ),
    "figure_bounds": (
        "bounds", "Replication", "The theorems' bounds against exact kernel methods",
        "Training risk on labels of pure noise, approximation and estimation error, and a target "
        "of order 3. Gradient flow is that of the infinitely wide network.",
    ),
    "figure_width": (
        "width", "Replication", "Where a finite network leaves its kernel",
        "Training risk on the sphere by width, its distance from the infinite-width curve, and the "
        "iteration at which that distance first passes a tenth.",
    ),
    "figure_double_descent": (
        "double_descent", "Lecture", "Double descent in minimum-norm least squares",
        "Simulated excess risk on its closed form. The peak lies where dimension equals n.",
    ),
    "figure_implicit_bias": (
        "implicit_bias", "Lecture", "The implicit bias of gradient descent",
        "Least squares ends at the minimum-norm solution. Logistic regression on separable data "
        "turns towards the hard-margin SVM while its norm grows.",
    ),
    "figure_random_labels": (
        "random_labels", "Lecture", "One network, true and shuffled labels",
        "It fits both. It generalises on the true labels and is at chance on the shuffled ones.",
    ),
    "figure_sgd": (
        "sgd", "Lecture", "Full-batch and stochastic gradient descent on least squares",
        "A constant step stalls at a noise floor. A decreasing step and averaging converge.",
    ),
}  # fmt: skip


def part_path(part: Part) -> str:
    """Where a part's table is cached."""
    name = f"{part.function}-{fingerprint(part.settings)}"
    return paths.STUDY.format(study=part.study, part=name)


def study_figures(settings: Settings) -> Iterator[tuple[Figure, list[Part]]]:
    """Each figure, with the parts whose tables it stacks."""
    for name, (study, group, title, caption) in _STUDIES.items():
        parts = list(_parts(settings, study, getattr(settings, name).model_dump()))
        cells: dict[str, dict[str, Any]] = {part_path(part): {} for part in parts}
        tables = tuple(dict.fromkeys(table for part in parts for table in part.tables))
        figure = Figure(name, group, f"{title}. {caption}", study, {"title": title}, cells, tables)
        yield figure, parts


def _parts(settings: Settings, study: str, own: dict[str, Any]) -> Iterator[Part]:
    """Slow studies come in many parts, which run side by side."""
    seed = {"seed": settings.seed}
    if study == "robustness":
        shared = {"noise": own["noise"], "learning_rate": settings.learning_rate}

        def part(function: str, sizes: list[int], tables: tuple[str, ...], **more: Any) -> Part:
            return Part(
                study, function, shared | seed | {"sizes": sizes} | more, tables, max(sizes)
            )

        yield part(
            "file_order", own["abalone"]["sizes"], ("abalone",), draws=own["abalone"]["draws"]
        )
        for function, table in (("shuffled", "abalone"), ("repeated_rows", "wine")):
            for draw in range(own[table]["draws"]):
                yield part(function, own[table]["sizes"], (table,), seed=settings.seed + draw)
        yield part("redrawn", own["sphere"]["sizes"], (), draws=own["sphere"]["draws"])
        yield part("readings", own["readings"], ("abalone",))
    elif study == "scaling":
        for dim in own.pop("dims"):
            yield Part(study, "table", own | seed | {"dim": dim}, largest_gram=max(own["sizes"]))
    else:
        if study in ("regimes", "width", "random_labels"):
            own |= settings.model_dump(include={"learning_rate", "method", "device", "backend"})
        yield Part(
            study, "table", own | seed, largest_gram=max(own.get("sizes", [own.get("n", 0)]))
        )
