"""How low can both risks go? The sphere with f* = x_d

The floor is the least value that the larger of training and excess risk takes along a run, over
the noise variance. Points are means of the draws, bars span them, and lines are predictions.
"""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from benign_overfitting.experiment import Dim
from benign_overfitting.studies import DenseSize, Draws, KernelSize, Part, Shared, Study, Width
from benign_overfitting.validation import Count, Positive, Values


class Settings(Study, Draws):
    key_columns = ("model", "dim", "seed", "n")

    dims: Values[Dim]
    noise: Positive
    # For some dimensions, the n that stands in for every larger one of the sizes.
    largest_n: dict[Dim, KernelSize] = Field(default={})
    interpolation_sizes: Values[DenseSize] = Field(default=[50, 200, 800, 3200])
    network_sizes: Values[Count] = Field(default=[50, 100, 200, 400])
    width: Width = 100_000

    def parts(self, shared: Shared) -> Iterator[Part]:
        common: dict[str, Any] = {"draws": self.draws, "noise": self.noise, "seed": shared.seed}
        common |= {"sphere": shared.sphere, "training": shared.training}

        def part(function: str, sizes: list[int], **more: Any) -> Part:
            arguments = common | {"sizes": sizes} | more
            return Part(function=function, arguments=arguments, largest_n=max(sizes))

        for dim in self.dims:
            sizes = sorted({min(n, self.largest_n.get(dim, n)) for n in self.sizes})
            yield part("ridge", sizes, sphere=shared.sphere.model_copy(update={"dim": dim}))
        yield part("growing_dimension", self.sizes)
        yield part("interpolation", self.interpolation_sizes)
        yield part("descent", self.network_sizes, width=self.width)

    def drawing_options(self, shared: Shared) -> dict[str, Any]:
        return {"width": self.width}
