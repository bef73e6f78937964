"""Do both risks vanish together? The sphere, at infinite width

The least ε that meets Definition 1 along a run, over the noise variance. Lines are means and bands
span the draws.
"""

from collections.abc import Iterator

from benign_overfitting.experiment import Dim
from benign_overfitting.studies import Draws, Part, Shared, Study
from benign_overfitting.validation import Positive, Values


class Settings(Study, Draws):
    key_columns = ("model", "dim", "n", "seed")

    dims: Values[Dim]
    noise: Positive

    def parts(self, shared: Shared) -> Iterator[Part]:
        common = self.model_dump(exclude={"dims"})
        common |= {"training": shared.training, "seed": shared.seed}
        for dim in self.dims:
            sphere = shared.sphere.model_copy(update={"dim": dim})
            yield Part(arguments=common | {"sphere": sphere}, largest_n=max(self.sizes))
