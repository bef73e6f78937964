"""The workflow's config, parsed once. workflow/config/paper.yaml explains each key."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from benign_overfitting.data.prepare import Standardise, require_rows
from benign_overfitting.data.uci import TABLES
from benign_overfitting.models.limits import require_small, require_width
from benign_overfitting.sweeps.options import Options
from benign_overfitting.validation import Count, Noise, Positive, Seed, Strict, Values, validated

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]
Dim = Annotated[int, Field(ge=2)]
Width = Annotated[int, AfterValidator(lambda width: require_width(width, 1))]
# A sample size for the methods that factorise the whole kernel.
Small = Annotated[Count, AfterValidator(require_small)]


class Service(Strict):
    api_url: str | None
    timeout: Positive
    attempts: Count


class Table(Strict):
    table: Literal["abalone", "wine"]
    shuffle: bool
    test_rows: Count | None
    standardise: Standardise


class Sphere(Strict):
    dim: Dim
    test_rows: Count


class Datasets(Strict):
    abalone: Table
    wine: Table
    sphere: Sphere


DatasetName = Literal["abalone", "wine", "sphere"]


class Sweep(Strict):
    data: DatasetName
    width: Width
    sizes: Values[Count]
    noise: Values[Noise]
    iterations: Count
    max_iterations: Count


class Repeats(Strict):
    repeats: Literal["figure2", "figure4", "figure8"]
    seeds: Count


class Ridge(Strict):
    sizes: dict[DatasetName, Values[Small]]
    noise: Noise
    smallest_gamma: Positive
    largest_gamma: Positive


class Draws(Strict):
    sizes: Values[Small]
    draws: Count


class Regimes(Strict):
    width: Width
    sizes: Values[Annotated[Small, Field(ge=20)]]
    iterations: Count
    noise: Positive


class Robustness(Strict):
    noise: Noise
    abalone: Draws
    wine: Draws
    sphere: Draws
    readings: Values[Small]


class Scaling(Draws):
    dims: Values[Dim]
    noise: Positive


class Spectrum(Strict):
    sizes: Values[Small]
    widths: Values[Width]


class Widths(Strict):
    widths: Values[Width]
    n: Small
    iterations: Count
    noise: Noise


class ImplicitBias(Strict):
    iterations: Count


class RandomLabels(Strict):
    width: Width
    n: Count
    iterations: Count


class Sgd(Strict):
    epochs: Count


class Settings(Strict):
    output: Path
    source: Literal["bundled", "uci"]
    uci: Service
    device: Annotated[str, Field(pattern=r"^[a-z]+(:\d+)?$")]
    backend: Literal["torch"] | None
    method: Literal["leap", "step"]
    learning_rate: Positive
    seed: Seed
    datasets: Datasets
    figure2: Sweep
    figure4: Sweep
    figure5: Repeats
    figure6: Sweep
    figure7: Repeats
    figure8: Sweep
    figure_krr: Ridge
    figure1: Regimes
    figure_robustness: Robustness
    figure_scaling: Scaling
    figure_spectrum: Spectrum
    figure_bounds: Draws
    figure_width: Widths
    figure_double_descent: Draws
    figure_implicit_bias: ImplicitBias
    figure_random_labels: RandomLabels
    figure_sgd: Sgd
    own_data: dict[Name, Options]

    def dataset(self, name: str) -> Table | Sphere:
        """The protocol of one of ``datasets``."""
        data: Table | Sphere = dict(self.datasets)[name]
        if isinstance(data, Table) and data.standardise == "train" and data.test_rows is None:
            # One unit for every n needs one test set: the rows that no figure trains on.
            sizes = [f.sizes for _, f in self if isinstance(f, Sweep) and f.data == name]
            sizes += [ridge for key, ridge in self.figure_krr.sizes.items() if key == name]
            spare = TABLES[data.table].rows - max(map(max, sizes), default=1)
            return data.model_copy(update={"test_rows": max(1, spare)})
        return data

    def dim(self, name: str) -> int:
        """The input dimension of one of ``datasets``."""
        data = self.dataset(name)
        return data.dim if isinstance(data, Sphere) else len(TABLES[data.table].columns) - 1

    def _require_rows(self, name: str, sizes: Iterable[int]) -> None:
        if isinstance(data := self.dataset(name), Table):
            require_rows(max(sizes), TABLES[data.table].rows, data.test_rows)

    def _check(self, figure: object) -> None:
        match figure:
            case Sweep():
                self._require_rows(figure.data, figure.sizes)
                require_width(figure.width, self.dim(figure.data))
                if figure.max_iterations < figure.iterations:
                    raise ValueError("max_iterations is less than iterations")
            case Repeats() if len(getattr(self, figure.repeats).noise) > 1:
                raise ValueError(f"it repeats {figure.repeats}, which must have one noise level")
            case Ridge():
                for name, sizes in figure.sizes.items():
                    self._require_rows(name, sizes)
                if figure.smallest_gamma >= figure.largest_gamma:
                    raise ValueError("smallest_gamma must be less than largest_gamma")
            case Robustness():
                require_rows(max(figure.abalone.sizes + figure.readings), TABLES["abalone"].rows, 1)
                require_rows(max(figure.wine.sizes), TABLES["wine"].distinct_rows, 1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, figure in self:
            try:
                self._check(figure)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
        if taken := [name for name in self.own_data if hasattr(self, f"figure_{name}")]:
            raise ValueError(f"own_data.{taken[0]}: figure_{taken[0]} exists; choose another name")
        if self.output.name == "reference":
            raise ValueError(
                "output: a folder named reference holds baselines; see `benign accept`"
            )
        return self


def parse_settings(config: Mapping[str, Any]) -> Settings:
    """Snakemake's ``config``, checked."""
    return validated(Settings, config, "config")
