"""Double descent in minimum-norm least squares

Simulated excess risk on its closed form. The peak lies where dimension equals n.
"""

from benign_overfitting.studies import Draws, Study


class Settings(Study, Draws):
    group = "Lecture"
    key_columns = ("n", "dim")
