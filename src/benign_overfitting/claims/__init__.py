"""The paper's claims, each with a criterion that the figures' tables decide."""
