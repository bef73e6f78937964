"""The kernel's spectrum, and Lemmas 15 to 17

Eigenvalues by closed form, by quadrature and as printed; the Gram matrix's spectrum; its least
eigenvalue against Lemma 17(ii); and other lemmas' quantities over their bounds.
"""

from collections.abc import Iterator

from benign_overfitting.studies import DenseSize, Part, Shared, Study, Width
from benign_overfitting.validation import Values


class Settings(Study):
    sizes: Values[DenseSize]
    widths: Values[Width]

    def parts(self, shared: Shared) -> Iterator[Part]:
        yield Part(arguments=dict(self) | {"seed": shared.seed}, largest_n=max(self.sizes))
