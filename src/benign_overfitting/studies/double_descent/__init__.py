"""Double descent in minimum-norm least squares

The model takes the first d of many features. Its excess risk falls, peaks where d equals n, and
falls again. Dots are means of simulations, and lines the closed form.
"""

from benign_overfitting.studies import DenseSize, Study
from benign_overfitting.validation import Count, Values


class Settings(Study):
    group = "Lecture"
    key_columns = ("n", "dim")

    sizes: Values[DenseSize]
    draws: Count
