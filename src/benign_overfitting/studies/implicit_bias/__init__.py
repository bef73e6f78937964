"""The implicit bias of gradient descent

Least squares ends at the minimum-norm solution. Logistic regression on separable data turns towards
the hard-margin SVM while its norm grows. The first draw is shown.
"""

from benign_overfitting.studies import Repeated
from benign_overfitting.validation import Count


class Settings(Repeated):
    group = "Lecture"
    key_columns = ("draw", "panel", "series", "x")

    iterations: Count
