"""One network, true and shuffled labels

It fits both. It generalises on the true labels and is at chance on the shuffled ones.
"""

from collections.abc import Iterator

from benign_overfitting.studies import Part, Shared, Study, Width
from benign_overfitting.validation import Count


class Settings(Study):
    group = "Lecture"
    key_columns = ("labels", "width", "n", "iteration")

    width: Width
    n: Count
    iterations: Count

    def parts(self, shared: Shared) -> Iterator[Part]:
        common = {"test_rows": shared.sphere.test_rows, "training": shared.training}
        yield Part(arguments=dict(self) | common | {"seed": shared.seed})
