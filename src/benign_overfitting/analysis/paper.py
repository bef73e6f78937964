"""Numbers that the paper prints. They are compared with our results and never feed them."""

# Section 4.3: n → (iteration, risk) of the crossing in Figure 2.
PRINTED_CROSSINGS = {1000: (140, 0.632), 3000: (3207, 0.377)}
