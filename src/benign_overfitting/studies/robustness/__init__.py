"""Crossings under other splits and draws, at infinite width

Panels (a) to (c) show medians over the draws, against n. Panel (d) shows other setups that the
paper's text might mean, beside its two printed crossings.
"""

from collections.abc import Iterator
from typing import Any

from benign_overfitting.data.prepare import require_rows
from benign_overfitting.data.uci import TABLES
from benign_overfitting.studies import Draws, KernelSize, Part, Shared, Study
from benign_overfitting.validation import Noise, Values


class Settings(Study):
    key_columns = ("variant", "n", "seed")

    noise: Noise
    abalone: Draws
    wine: Draws
    sphere: Draws
    readings: Values[KernelSize]

    def parts(self, shared: Shared) -> Iterator[Part]:
        abalone, wine = shared.abalone, shared.wine
        largest = max(self.abalone.sizes + self.readings)
        require_rows(largest, TABLES[abalone.table].rows, abalone.test_rows)
        require_rows(max(self.wine.sizes), TABLES[wine.table].distinct_rows, 1)
        common = {"noise": self.noise, "training": shared.training, "seed": shared.seed}

        def part(function: str, data: Any, sizes: list[int], **more: Any) -> Part:
            arguments = common | {"data": data, "sizes": sizes} | more
            return Part(
                function=function, arguments=arguments, tables=data.tables, largest_n=max(sizes)
            )

        yield part("new_noise", abalone, self.abalone.sizes, draws=self.abalone.draws)
        yield part("shuffled", abalone, self.abalone.sizes, draws=self.abalone.draws)
        yield part("repeated_rows", wine, self.wine.sizes, draws=self.wine.draws)
        yield part("redrawn", shared.sphere, self.sphere.sizes, draws=self.sphere.draws)
        yield part("readings", abalone, self.readings, draws=self.abalone.draws)

    def drawing_options(self, shared: Shared) -> dict[str, Any]:
        return {"readings_of": shared.abalone.title}
