"""The paper's Figure 1, measured

The four regimes that the paper sketches, from runs on the sphere and on a linear model.
"""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from benign_overfitting.studies import KernelSize, Part, Shared, Study, Width
from benign_overfitting.validation import Count, Positive, Values


class Settings(Study):
    figure = "figure1"
    key_columns = ("regime", "width", "n", "iteration")

    width: Width
    sizes: Values[Annotated[KernelSize, Field(ge=20)]]
    iterations: Count
    noise: Positive

    def parts(self, shared: Shared) -> Iterator[Part]:
        common = {"sphere": shared.sphere, "training": shared.training, "seed": shared.seed}
        yield Part(arguments=dict(self) | common, largest_n=max(self.sizes))

    def drawing_options(self, shared: Shared) -> dict[str, Any]:
        return {"dim": shared.sphere.dim}
