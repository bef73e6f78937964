"""Full-batch and stochastic gradient descent on least squares

A constant step stalls at a noise floor. A decreasing step and averaging converge. The first draw is
shown.
"""

from benign_overfitting.studies import Repeated
from benign_overfitting.validation import Count


class Settings(Repeated):
    group = "Lecture"
    key_columns = ("draw", "panel", "series", "x")

    epochs: Count
