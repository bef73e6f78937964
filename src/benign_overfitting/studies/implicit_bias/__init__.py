"""The implicit bias of gradient descent

Least squares ends at the minimum-norm solution. Logistic regression on separable data turns towards
the hard-margin SVM while its norm grows.
"""

from benign_overfitting.studies import Study
from benign_overfitting.validation import Count


class Settings(Study):
    group = "Lecture"

    iterations: Count
