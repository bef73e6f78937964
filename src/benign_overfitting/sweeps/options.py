"""What a sweep can be told. The command line, the Python call and the config share this model."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from benign_overfitting.data.uci import TABLES
from benign_overfitting.experiment import Dim, FiniteWidth, InfiniteWidth, Model, Ridge, Training
from benign_overfitting.models.limits import require_width
from benign_overfitting.validation import Count, Noise, Positive, Seed, Strict, Style, Values


def _listed(value: Any) -> Any:
    """``"1,2"`` and a lone ``1`` both stand for lists."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int | float) else value


def _width(value: Any) -> Any:
    """``"1e5"`` stands for 100000, and an infinite number for ``"inf"``."""
    try:
        return "inf" if float(value) == float("inf") else float(value)
    except TypeError, ValueError:
        return value


Listed = BeforeValidator(_listed)
Column = Annotated[str, BeforeValidator(str)]


class Options(Strict):
    """``None`` means that the sweep chooses. ``benign sweep --help`` explains each option."""

    data: str
    target: Column | None = None
    features: Annotated[list[Column], Listed, Field(min_length=1)] | None = None
    exclude: Annotated[list[Column], Listed] | None = None
    categorical: Annotated[list[Column], Listed] | None = None
    sizes: Annotated[Values[Count], Listed] | None = None
    test_rows: Count | None = None
    noise: Annotated[Values[Noise], Listed] = Field(default=[0.2])
    seeds: Count = 1
    draws: Count | None = None
    seed: Seed = 0
    dim: Dim | None = None
    bias: bool | None = None
    model: Literal["network", "krr"] = "network"
    kernel: Literal["ntk", "laplace", "gaussian"] = "ntk"
    width: Annotated[int | Literal["inf"], BeforeValidator(_width)] = 10_000
    iterations: Count | None = None
    max_iterations: Count | None = None
    learning_rate: Positive | None = None
    method: Literal["leap", "step"] = "leap"
    device: str = "cpu"
    backend: Literal["torch"] | None = None
    header: bool | None = None
    decimal: Literal[".", ","] | None = None
    sheet: Column | None = None
    drop_incomplete: bool = False
    style: str | None = None
    figure_width: Annotated[float, Field(ge=2, le=40)] | None = None
    title: bool = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.width != "inf":
            require_width(self.width, 1)
        if self.exact and self.seeds > 1:
            raise ValueError("seeds are initialisations, and an exact kernel method has none")
        if self.exact and self.method == "step":
            raise ValueError("ridge regression and infinite width take no single steps")
        if self.model == "krr" and (self.iterations or self.max_iterations or self.learning_rate):
            raise ValueError("ridge regression takes no iterations and no learning rate")
        if self.kernel != "ntk" and self.model != "krr":
            raise ValueError(f"the {self.kernel} kernel belongs to no network: add --model krr")
        if self.dim and self.data != "sphere":
            raise ValueError("dim is the sphere's dimension; a table has that of its features")
        return self

    @property
    def exact(self) -> bool:
        """Whether the model is a kernel method, which has no initialisation."""
        return self.model == "krr" or self.width == "inf"

    def takes(self, name: str) -> bool:
        """Whether an option of training means anything to the model."""
        unused = {"method": self.exact, "learning_rate": self.model == "krr"}
        return not unused.get(name)

    def model_for(self, initialisation: int) -> Model:
        """The model that these options describe, once every choice is made."""
        if self.model == "krr":
            return Ridge(kernel=self.kernel, training=Training.of(self))
        descent = self.model_dump(include={"iterations", "max_iterations"})
        if self.width == "inf":
            return InfiniteWidth(**descent, training=Training.of(self))
        return FiniteWidth(
            **descent, training=Training.of(self), width=self.width, seed=initialisation
        )

    @property
    def file(self) -> Path | None:
        """The user's own file, if ``data`` names one."""
        built_in = self.data in (*TABLES, "sphere") or self.data.startswith("uci:")
        return None if built_in else Path(self.data)

    @property
    def files(self) -> list[Path]:
        """The files on disk that ``data`` stands for."""
        if self.data in TABLES:
            return TABLES[self.data].paths
        return [self.file] if self.file else []

    @property
    def drawing_options(self) -> dict[str, Any]:
        """The options of the figure."""
        model = "infinite width" if self.width == "inf" else f"width m = {self.width:,}"
        target = f"column {self.target}" if str(self.target).isdecimal() else self.target
        parts = [
            Path(self.data).name + (f": {target}" if target else ""),
            f"ridge regression, {self.kernel} kernel" if self.model == "krr" else model,
            *([f"noise σ = {self.noise[0]}"] if len(self.noise) == 1 else []),
        ]
        style = Style(file=self.style, width=self.figure_width, title=self.title).drawing_options
        return {"title": ", ".join(parts), "synthetic": self.data == "sphere"} | style

    @property
    def without_style(self) -> Options:
        """The options that decide the numbers."""
        return self.model_copy(update={"style": None, "figure_width": None, "title": True})
