"""The theorems' bounds against measurements, on the sphere

Training risk on labels of pure noise, approximation and estimation error, and a target of order 3.
Gradient flow is that of the infinitely wide network, except in panel (c), which has real ones.
Panels (d) and (e) show the worst of the draws, and the two kernel methods in (c) the best.
"""

from collections.abc import Iterator

from pydantic import Field

from benign_overfitting.studies import DenseSize, Part, Shared, Study, Width
from benign_overfitting.validation import Count, Values


class Settings(Study):
    sizes: Values[DenseSize]
    draws: Count
    network_sizes: Values[Count] = Field(default=[1000, 10_000, 100_000, 300_000])
    widths: Values[Width] = Field(default=[100, 4000])

    def parts(self, shared: Shared) -> Iterator[Part]:
        common = {"test_rows": shared.sphere.test_rows, "seed": shared.seed}
        kernels = self.model_dump(include={"sizes", "draws"})
        yield Part(arguments=kernels | common, largest_n=max(self.sizes))
        networks = {"sizes": self.network_sizes, "widths": self.widths, "seed": shared.seed}
        yield Part(
            function="networks", arguments=networks | {"training": shared.training}, largest_n=5000
        )
