"""Where a finite network leaves its kernel

Training risk on the sphere by width, its distance from the infinite-width curve, and the iteration
at which that distance first passes a tenth.
"""

from collections.abc import Iterator

from benign_overfitting.studies import KernelSize, Part, Shared, Study, Width
from benign_overfitting.validation import Count, Noise, Values


class Settings(Study):
    key_columns = ("width", "n", "iteration")

    widths: Values[Width]
    n: KernelSize
    iterations: Count
    noise: Noise

    def parts(self, shared: Shared) -> Iterator[Part]:
        common = {"sphere": shared.sphere, "training": shared.training, "seed": shared.seed}
        yield Part(arguments=dict(self) | common, largest_n=self.n)
