"""Full-batch and stochastic gradient descent on least squares

A constant step stalls at a noise floor. A decreasing step and averaging converge.
"""

from benign_overfitting.studies import Study
from benign_overfitting.validation import Count


class Settings(Study):
    group = "Lecture"

    epochs: Count
