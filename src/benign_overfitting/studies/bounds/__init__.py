"""The theorems' bounds against exact kernel methods

Training risk on labels of pure noise, approximation and estimation error, and a target of order 3.
Gradient flow is that of the infinitely wide network.
"""

from collections.abc import Iterator

from benign_overfitting.studies import DenseSize, Part, Shared, Study
from benign_overfitting.validation import Count, Values


class Settings(Study):
    sizes: Values[DenseSize]
    draws: Count

    def parts(self, shared: Shared) -> Iterator[Part]:
        common = {"test_rows": shared.sphere.test_rows, "seed": shared.seed}
        yield Part(arguments=dict(self) | common, largest_n=max(self.sizes))
