"""Double descent in minimum-norm least squares

Simulated excess risk on its closed form. The peak lies where dimension equals n.
"""

from benign_overfitting.studies import DenseSize, Study
from benign_overfitting.validation import Count, Values


class Settings(Study):
    group = "Lecture"
    key_columns = ("n", "dim")

    sizes: Values[DenseSize]
    draws: Count
