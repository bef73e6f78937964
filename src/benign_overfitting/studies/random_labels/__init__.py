"""One network, true and shuffled labels

It fits both. It generalises on the true labels and is at chance on the shuffled ones. The first
draw is shown.
"""

from typing import Any

from benign_overfitting.studies import Repeated, Shared, Width
from benign_overfitting.validation import Count


class Settings(Repeated):
    group = "Lecture"
    key_columns = ("draw", "labels", "width", "n", "iteration")

    width: Width
    n: Count
    iterations: Count

    def arguments(self, shared: Shared) -> dict[str, Any]:
        common = {"test_rows": shared.sphere.test_rows, "training": shared.training}
        return super().arguments(shared) | common
