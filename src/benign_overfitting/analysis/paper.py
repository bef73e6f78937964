"""Numbers that the paper prints. They are compared with our results and never feed them."""

from typing import Any

# Section 4.3: n → (iteration, risk) of the crossing in Figure 2.
PRINTED_CROSSINGS = {1000: (140, 0.632), 3000: (3207, 0.377)}

# The case in which we test the theorems: d = 5 is the least that Assumption 2(i) admits at this δ.
THEOREM_CASE: dict[str, Any] = {"dim": 5, "epsilon": 0.1, "delta": 0.1}
